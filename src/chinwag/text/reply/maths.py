r"""Turns the LaTeX in a model's prose into plain maths: `\( \frac{1}{2} \times x^2 \)` becomes `1/2 × x²`.

The same delimiters stand in prices, shell variables and regular expressions, so only what reads as a formula is
converted. A command that pylatexenc doesn't know stays as it was written.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

LONGEST_FORMULA = 2000

_BODY = rf"(?:(?!\n\s*\n|\\[(\[](?!\d+\w\w\]))[^`]){{1,{LONGEST_FORMULA}}}?"
_ENVIRONMENT = r"(?:equation|align|aligned|gather|cases|[pbv]?matrix)\*?"
_FORMULA = re.compile(
    r"(?<!`)(?P<ticks>`++)[^\n]{1,1000}?(?<!`)(?P=ticks)(?!`)|\bhttps?://\S+|^(?: {4}|\t)[^\n]*[;{][ \t]*$"
    rf"|(?<![A-Za-z0-9\\/^'])(?:\\\((?P<inline>{_BODY})\\\)|\\\[(?P<display>{_BODY})\\\])(?![/\\+]|\*(?!\*))"
    rf"|(?<![\\$])\$\$(?P<dollars>[^$`]{{1,{LONGEST_FORMULA}}})\$\$"
    r"|(?<![A-Za-z0-9\\$}])\$(?P<dollar>(?:\\\$|[^$`\n]){1,500})(?<!\\)\$(?![A-Za-z0-9_${(])"
    rf"|(?P<bare>^[ \t]*\\begin\{{(?P<name>{_ENVIRONMENT})\}}{_BODY}\\end\{{(?P=name)\}}"
    r"|\\boxed\{(?:[^{}\n]|\{[^{}\n]{0,200}\}){1,200}\})",
    re.MULTILINE,
)
_COMMAND = re.compile(r"\\[A-Za-z]{2,}")
_LIKE_A_REGEX = re.compile(r"\.[*+]|\[\^|[A-Za-z]-[A-Za-z]\]|0-9|\\[dws1-9|.](?![A-Za-z])")
_WORD = re.compile(r"[A-Za-z][a-z]{2,}")
_OPERATOR = re.compile(r"[=<>^+]|_\{")
_SCRIPT = re.compile(r"(?<!\\)([_^])\s*(?:(?=\{)|(\d+|\\[A-Za-z]+(?![A-Za-z{])|[^\s\\{}]))")
_SIMPLE = re.compile(r"[\w.√∂π∞!]+|\w*\([^()]*\)")
_SPACED_SIGN = re.compile(r"[×·÷≈≥≤≠≡⇒⇔→∈]|(?<= )±")
_NEEDLESS_SPACE = re.compile(
    r"(?<=[(\[]) | (?=[)\],;⁰¹²³⁴⁵⁶⁷⁸⁹₀-₉_^])|(?:(?<=sin|cos|tan|log|exp|min|max|det|gcd)|(?<=ln)) (?=\()"
    r"|(?<=[Α-ω]) (?=[A-Za-z](?![A-Za-z]))"
)
_FACTOR = re.compile(r"\s*(?:[\w(]|\\(?:pi|left|sqrt|raised|[dt]?frac))")
_RAISED = str.maketrans("0123456789+-n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
# Commands that only change how their argument looks.
_STYLES = (
    "boxed text textbf textit textrm texttt textsf mbox mathbf mathrm mathit mathsf mathtt boldsymbol bm operatorname"
)
_SIGNS = {
    **dict.fromkeys(("left", "right", "big", "Big", "bigl", "bigr", "Bigl", "Bigr", "bigg", "Bigg"), ""),
    **dict.fromkeys(("displaystyle", "limits", "nonumber", "hline", "!"), ""),
    "implies": "⇒",
    "iff": "⇔",
    "ne": "≠",
    "neq": "≠",
    "lt": "<",
    "gt": ">",
    "mid": "|",
    "|": "‖",
    "bmod": "mod",
    **{
        name: f" {name} "
        for name in ("log", "ln", "lim", "sin", "cos", "tan", "exp", "min", "max", "det", "gcd", "mod")
    },
    "choose": " choose ",
    "\\": "; ",
}


def without_latex(prose: str) -> str:
    """Returns the prose with each formula as plain text. Inline code and links are left alone."""
    if "\\" not in prose and "$" not in prose:
        return prose
    kept, at = [], 0
    while found := _FORMULA.search(prose, at):
        latex = found["inline"] or found["display"] or found["dollars"] or found["dollar"] or found["bare"]
        if not latex:
            end, plain = found.end(), found[0]
        elif _is_a_formula(found, latex):
            end, plain = found.end(), _as_text(latex) or found[0]
        else:  # Its closing dollar may open a real formula.
            end, plain = found.start() + 1, found[0][0]
        kept += [prose[at : found.start()], plain]
        at = end
    return "".join(kept) + prose[at:]


def _is_a_formula(found: re.Match[str], latex: str) -> bool:
    has_command = bool(_COMMAND.search(latex))
    if found["dollar"]:
        is_lopsided = latex[0].isspace() != latex[-1].isspace()
        is_a_path = re.match(r"\w{3,}(?::\w+)?\\", latex) and not latex[0].isdigit()
        if is_lopsided or is_a_path or latex.rstrip().endswith(tuple(":/,;=-+\"'(")):
            return False
        if latex[0].isspace() and not (has_command or _OPERATOR.search(latex) or latex.strip().isalpha()):
            return False
        return has_command or (not _WORD.search(latex) and any(map(str.isalnum, latex)))
    if has_command:
        return True
    # Markdown's escaped brackets, as in a citation, have no room inside them.
    is_escaped_text = found["display"] and not latex[0].isspace() and not _OPERATOR.search(latex)
    is_only_words = _WORD.search(latex) and not re.search(r"[=<>^+\d(]", latex)
    return not (is_escaped_text or is_only_words or _LIKE_A_REGEX.search(latex))


def _as_text(latex: str) -> str:
    """Empty if the formula can't be converted with all of its digits."""
    # Models mean a percentage by `%`, not a comment, and `{,}` is a comma in a number.
    latex = re.sub(r"(?<!\\)([%$#])", r"\\\1", latex).replace("{,}", ",")
    latex = re.sub(r"\\(?:left|right)\.|(?<=\\\\)\[\d+\w\w\]", "", latex)
    latex = re.sub(r"\\(?:begin|end)\{(?:equation|align|aligned|gather|split)\*?\}", "", latex)
    latex = re.sub(r"\\begin\{array\}\{[lcr| ]*\}(.*?)\\end\{array\}", _rows, latex, flags=re.DOTALL)
    latex = re.sub(r"\\begin\{(?:[pbB]?matrix|cases)\}(.*?)\\end\{\w+\}", _rows, latex, flags=re.DOTALL)
    latex = re.sub(
        r"\\begin\{vmatrix\}(.*?)\\end\{vmatrix\}", lambda found: f"det{_rows(found)}", latex, flags=re.DOTALL
    )
    latex = re.sub(r"(?<!\\)&", "", _SCRIPT.sub(_script_as_command, latex))
    converter, grammar = _converter()
    try:
        text = str(converter.latex_to_text(latex, latex_context=grammar, tolerant_parsing=False))
    except Exception:  # pylatexenc has no one kind of error for a formula that is malformed.
        return ""
    text = _NEEDLESS_SPACE.sub("", " ".join(_SPACED_SIGN.sub(r" \g<0> ", text).split()))
    if sum(map(str.isdigit, text)) < sum(map(str.isdigit, latex)):
        return ""
    return text.strip("; ")


def _rows(environment: re.Match[str]) -> str:
    return "[" + re.sub(r",?\s*(?<!\\)&", ", ", environment[1].strip().removesuffix("\\\\")) + "]"


def _script_as_command(script: re.Match[str]) -> str:
    command = r"\raised" if script[1] == "^" else r"\lowered"
    return f"{command}{{{script[2]}}}" if script[2] else command


def _grouped(text: str) -> str:
    if len(text) == 1 or _SIMPLE.fullmatch(text):
        return text
    return f"({text})"


def _fraction(above: str, below: str) -> str:
    # In `1/2a`, nobody could tell whether the `a` is below the line.
    is_a_product = re.fullmatch(r"[\d.]+[^\W\d²³]+", below)
    if is_a_product:
        return f"{_grouped(above)}/({below})"
    return f"{_grouped(above)}/{_grouped(below)}"


def _raised(text: str) -> str:
    if text in ("∘", "'", "′"):
        return text.replace("∘", "°")
    if re.fullmatch(r"[-+]?\d+|n|[-+]", text, re.ASCII):
        return text.translate(_RAISED)
    return f"^{text}" if len(text) == 1 else f"^({text})"


def _lowered(text: str) -> str:
    if text.isdecimal():
        return text.translate(_LOWERED)
    return f"_{_grouped(text)}"


def _root(degree: str, text: str) -> str:
    radicand = text if len(text) == 1 or text.isdecimal() else f"({text})"
    return f"{_raised(degree) if degree else ''}√{radicand}"


def _written_by(write: Callable[..., str]) -> Callable[..., str]:
    """Returns a replacement for pylatexenc, which hands `write` the texts of a command's arguments."""

    def replace(node: Any, l2tobj: Any) -> str:
        arguments = [l2tobj.nodelist_to_text([one] if one else []) for one in node.nodeargd.argnlist]
        if write is str:  # The spaces of `\text{ and }` count.
            return write(*arguments)
        text = write(*(argument.strip() for argument in arguments))
        before, after = node.parsing_state.s[: node.pos], node.parsing_state.s[node.pos + node.len :]
        if write is _root and after[:1].isalnum():
            return f"{text} "
        if write is not _fraction:
            return text
        # A fraction that touches a factor needs brackets, and one after a whole number a space.
        if _FACTOR.match(after) or before.rstrip().endswith("/"):
            return f"({text})"
        if before[-1:].isalnum() or before.endswith("}"):
            return f" {text}"
        return text

    return replace


@cache
def _converter() -> tuple[Any, Any]:
    """Returns pylatexenc's converter and grammar. Left to itself, it writes `a+b/2` for half of a sum."""
    from pylatexenc import latex2text, latexwalker, macrospec

    # By name, the arguments that a command takes, in pylatexenc's notation, and its replacement.
    commands: dict[str, tuple[str, Any]] = {
        **dict.fromkeys(_STYLES.split(), ("{", _written_by(str))),
        **dict.fromkeys(("frac", "dfrac", "tfrac", "cfrac"), ("{{", _written_by(_fraction))),
        **dict.fromkeys(("binom", "dbinom"), ("{{", _written_by("C({}, {})".format))),
        "pmod": ("{", _written_by("(mod {})".format)),
        "overline": ("{", _written_by("overline({})".format)),
        "sqrt": ("[{", _written_by(_root)),
        "raised": ("{", _written_by(_raised)),
        "lowered": ("{", _written_by(_lowered)),
        **{name: ("", sign) for name, sign in _SIGNS.items()},
    }
    grammar = latexwalker.get_default_latex_context_db()
    signatures = [macrospec.MacroSpec(name, signature) for name, (signature, _) in commands.items()]
    grammar.add_context_category("plain", macros=signatures, prepend=True)
    texts = latex2text.get_default_latex_context_db()
    replacements = [latex2text.MacroTextSpec(name, text) for name, (_, text) in commands.items()]
    texts.add_context_category("plain", macros=replacements, prepend=True)
    texts.set_unknown_macro_spec(latex2text.MacroTextSpec("", lambda node: f"{node.latex_verbatim().strip()} "))
    return latex2text.LatexNodes2Text(texts, strict_latex_spaces={"between-latex-constructs": True}), grammar
