"""What models write, as it reads on IRC and on a page."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chinwag.infra.web import markup
from chinwag.runtime.tools.written_calls import written_calls
from chinwag.text.reply import teaser
from chinwag.text.reply.markdown import to_lines
from chinwag.text.reply.model_markup import for_people, is_silence, without_label


def on_irc(answer):
    return "\n".join(to_lines(for_people(answer)))


def page(answer):
    """Returns the page's HTML and its blocks of code."""
    blocks = []

    def listing(code, _language):
        blocks.append(code.removesuffix("\n"))
        return "<pre></pre>"

    return markup.sanitise(markup.to_html(for_people(answer), listing), (), lambda _: None), blocks


def on_a_page(answer):
    return html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"</?code>", "`", page(answer)[0]))).strip()


@pytest.mark.parametrize("shown", [on_irc, on_a_page])
@pytest.mark.parametrize(
    "text",
    [
        r"It is in C:\Users\me\.config, C:\Users\_me_\[old] or \\server\share\$RECYCLE.BIN.",
        r"Match ^\d+\.\d+$ or ^\w+$, and run find . -name \*.py -exec rm {} \;",
        r"Use sed 's/\(a*\)b/\1/' or grep '\[0-9\]', where \( and \) group. See \[1\].",
        "2*3*4 is 24, a*b + c*d is not, and x**2 + y**2 is a circle.",
        "Define __init__(self, *args, **kwargs) in __main__.py, and remove *.pyc and src/*/*.log.",
        "Call handlers[0](event) with <your name>, a List<String>, a <std::string> or a <br> tag.",
        "Write &lt; for < and &amp; for &.",
        "It costs $5, or $10 with tax: $5-$10, US$7, 5$ or 10$, and $2 + $3 = $5.",
        'Set PATH=$HOME/bin:$PATH, echo $A$B "$x" ${a}${b} $(pwd)/$1 and kill $$ or wait for $$.',
        r"In PowerShell it is $env:USERPROFILE\Documents\$name, and $dir\logs\$ is hidden.",
        "See https://a.example/_a_/*b*/__c__?x=$1$&copy=2 for more.",
        r"Type `$\frac{a}{b}$` or `\(x^2\)`.",
        "See [the guide][1].\n[1]: https://a.example/guide",
        "The model puts its reasoning between <think> and </think>, and ends with <|im_end|>.",
        "Split the text at </think> and keep the rest.",
        "<think> and </think> enclose the reasoning.",
        "<think> is the tag that opens the reasoning.",
        'text.split("</think>")[1].replace("<|eos|>", "")',
        "Ask for this:\n<reasoning>why</reasoning>\n<answer>what</answer>",
        "<s>old</s> is struck through.",
        "Open a block with three backticks: ```",
        "``` opens a block of code.",
        "# a comment\n>>> 1 + 1\n2",
        "analysis of the logs shows nothing.",
    ],
)
def test_prose_that_holds_code_arrives_unchanged(shown, text):
    assert shown(text) == text


@pytest.mark.parametrize("shown", [on_irc, on_a_page])
@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("<|channel>thought\nWhich river is meant?<channel|>The Danube.", "The Danube."),
        ("analysisThe user wants a capital.assistantfinalOslo.", "Oslo."),
        ("The ferry leaves at nine. \ue200cite\ue202turn0search2\ue201", "The ferry leaves at nine."),
        ('Go to \ue200entity\ue202["city","Oslo",0]\ue201 today【4:0†source】.', "Go to Oslo today."),
        ("<think>They ask about `</think>`.\n```py\ndraft</think>It ends it.", "It ends it."),
        ("先想一想</think>答案是四", "答案是四"),
        ("Wait.\n<function=other>\n<parameter=a>\n1\n</parameter>\n</function>", "Wait."),
        (r"The area is \( \frac{1}{2} \times 6 \times 4 \), so \[ \boxed{12} \]", "The area is 1/2 × 6 × 4, so 12"),
        (r"$x = \frac{-b \pm \sqrt{b^2 - 4ac}}{2a}$ costs $5.", "x = (-b ± √(b² - 4ac))/(2a) costs $5."),
        (r"For $5, take $n$ or $ 2^{n-1} $ of $x_1$.", "For $5, take n or 2^(n-1) of x₁."),
        ("$$\n\\frac{1}{2}mv^2 \\approx 10^{-3} \\text{ J}\n$$", "(1/2)mv² ≈ 10⁻³ J"),
        (r"\( 15% \cdot \$1{,}200 \) at \(90^\circ\)", "15% · $1,200 at 90°"),
        (r"\(2\frac{1}{2} + \sin(\theta) + \log_2 n\)", "2 1/2 + sin(θ) + log₂ n"),
        (r"\[ \begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix} \]", "[1, 2; 3, 4]"),
        ("\\begin{align*}\nx &= 1 \\\\\ny &= 2\n\\end{align*}", "x = 1; y = 2"),
        (r"\( \madeup{x} + 1 \)", r"\madeup x + 1"),
        (r"\( \frac{1}{2 \)", r"\( \frac{1}{2 \)"),
        ("한국의 수도는 **서울**입니다.", "한국의 수도는 서울입니다."),
        ('수도는 **"서울"**입니다. 这是**重点（一）**内容', '수도는 "서울"입니다. 这是重点（一）内容'),
        ("**R**ead and **Note:**this", "Read and Note:this"),
        (r"Set max\_size to \$5.", "Set max_size to $5."),
        ("Run `ls -la` to **see** it.", "Run `ls -la` to see it."),
    ],
)
def test_marks_become_plain_text(shown, written, read):
    assert shown(written) == read


@pytest.mark.parametrize(
    "code",
    [
        'text = text.split("</think>")[-1]\nprint("<think>", "<|im_end|>")',
        'FENCE = "```"\nx = a * b * c  # <think>\nblock = f"```py\\n{x}\\n```"',
        'PROMPT = """Answer as:\n```\n**x** <think>\n```\n"""\nprint(PROMPT)',
        "# Use\n```sh\nmake **all**\n```\n__Done now__",
        "def f():\n    '''Example:\n\n    ```\n    f()\n    ```\n    '''",
        "# take off the ```\nx = `a`",
        "all:\n\tcc -o $@ $^\n\n\techo $a$ \\(x\\)",
        "<think>\nan example\n</think>",
    ],
)
@pytest.mark.parametrize(
    ("opening", "margin"),
    [("", ""), ("1. Do:\n   ", "   "), ("- ", "  "), ("> ", "> "), ("1. Do:\n\t", "\t"), ("Do: ", "")],
)
def test_fenced_code_arrives_unchanged(code, opening, margin):
    inside = "".join(f"{margin}{line}\n" for line in code.split("\n"))
    answer = f"{opening}```python\n{inside}{margin}```\n\n**Done**."
    assert page(answer)[1] == [code]
    assert on_a_page(answer).endswith("Done.")
    assert on_irc(answer).endswith(code.replace("\n\n", "\n") + "\nDone.")


def test_a_tab_that_lacks_its_lists_indentation_stays_a_tab():
    answer = "1. Write:\n   ```make\n   all:\n\tcc a.c\n   ```\n2. Run it."
    assert page(answer)[1] == ["all:\n\tcc a.c"]
    assert on_irc(answer) == "1. Write:\nall:\n\tcc a.c\n2. Run it."


def test_code_without_a_fence_keeps_its_indentation():
    code = "def f(a):\n    return a"
    assert page(f"Like so:\n\n{code}\n\nDone.")[1] == [code]


def test_a_readme_keeps_its_unnamed_fences():
    readme = "# Use\nRun:\n```\nmake *all*\n```\nDone."
    assert page(f"```markdown\n{readme}\n```\nThat is all.")[1] == [readme]


def test_f52_a_break_in_a_cell_keeps_the_words_apart():
    table = "| a | b |\n|---|---|\n| grassy<br>70 degrees | `<br>` |"
    assert on_irc(table) == "a | b\ngrassy / 70 degrees | `<br>`"
    assert "<td>grassy<br>70 degrees</td>" in page(table)[0]


def test_a_table_loses_no_cell():
    shown = on_a_page("| a | b |\n|---|---|\n| `x || y` | $|z|$ | surplus |")
    assert "`x || y`" in shown and "z" in shown and "surplus" in shown


def test_a_list_keeps_its_numbers():
    assert re.findall(r'value="(\d+)"', page("1969. Moon\n1989. Wall")[0]) == ["1969", "1989"]


def test_a_picture_from_elsewhere_becomes_a_link():
    shown = page("![a chart](https://a.example/c.png)")[0]
    assert '<a href="https://a.example/c.png"' in shown and "<img" not in shown


@given(st.lists(st.sampled_from([*"$^_{}&%7 \n", r"\(", r"\)", r"\frac", r"\sqrt", r"\text", "$$", "\\"])).map("".join))
def test_no_digit_is_lost_from_any_formula(text):
    assert sum(map(str.isdigit, on_irc(text))) == text.count("7")


@pytest.mark.parametrize("text", ["`[silent]` is a section of that file.", "[Silent](https://a.example) is a film."])
def test_an_answer_that_starts_with_the_marker_as_a_word_is_no_silence(text):
    assert not is_silence(text)


@pytest.mark.parametrize("text", ["<div> is a block.", "div says: hello", "chinwag: hi\ndiv: hello\nchinwag: bye"])
def test_what_only_looks_like_a_label_stays(text):
    assert without_label(text, "chinwag", "div") == text


@pytest.mark.parametrize(
    "text",
    [
        "<function=f>\n<parameter=a>\n17*23\n</parameter>\n<parameter=b>\n[1]\n</parameter>\n</function>",
        "I'll see.\n<tool_call>\n<function=f><parameter=a>17*23</parameter>"
        "<parameter=b>[1]</parameter></function>\n</tool_call>",
        '<x:tool_call><invoke name="f"><parameter name="a">17*23</parameter>'
        '<parameter name="b">[1]</parameter></invoke></x:tool_call>',
        "<tool_call>f\n<arg_key>a</arg_key>\n<arg_value>17*23</arg_value>"
        "<arg_key>b</arg_key><arg_value>[1]</arg_value></tool_call>",
    ],
)  # fmt: skip
def test_a_call_in_tags_is_read_unless_it_is_an_example(text):
    assert [(call.name, call.arguments) for call in written_calls(text)] == [("f", {"a": "17*23", "b": [1]})]
    assert not written_calls(f"Like this:\n```xml\n{text}\n```")
    assert not written_calls(f"{text}\nThat is the notation.")


@pytest.mark.parametrize(
    ("line", "short"), [("Run `rm -r build old`", "Run…"), ("Books: 1. Emma 2. Persuasion", "Books: 1. Emma…")]
)
def test_a_teaser_ends_neither_in_code_nor_with_a_lists_number(line, short):
    assert teaser.shortened(line, 20, 400) == short
