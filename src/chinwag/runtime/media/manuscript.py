"""Reads a story as a model wrote it, into passages with each picture in its place among them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from chinwag.core.text import one_line
from chinwag.text.reply import fences, loose_json
from chinwag.text.reply.sanitise import plain

LONGEST_TITLE, LONGEST_CAPTION, LONGEST_PROMPT = 100, 200, 1500
_MARKER = re.compile(r" ?!?\[{1,2} ?illustration[\s:_#-]{0,3}(\d{1,9}|(?<=:)[\w-]{1,30}) ?\]{1,2}", re.I)
_OWN_PICTURE = re.compile(r"!\[[^\]\n]{0,500}\]\([^)\n]{0,2000}\)|<img\b[^>\n]{0,2000}>", re.IGNORECASE)
_SENTENCES = re.compile(r""".*(?:[.!?…]["”’'*_]*(?=\s)|[。！？])""", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Illustration:
    """A picture that a story calls for: its caption, and the prompt to draw it from."""

    caption: str
    prompt: str


@dataclass(frozen=True)
class Manuscript:
    """A story whose pictures are not yet drawn."""

    title: str
    style: str
    # Markdown in which nothing is a picture, and the pictures.
    flow: tuple[str | Illustration, ...]
    shortened: bool

    @property
    def illustrations(self) -> list[Illustration]:
        """The story's pictures, in order."""
        return [part for part in self.flow if isinstance(part, Illustration)]

    def markdown(self, links: Mapping[Illustration, str]) -> str:
        """Return the story as Markdown. An illustration without a link is left out, caption and all."""
        shown = {one: f"![{_literal(one.caption)}]({link})" for one, link in links.items()}
        parts = (part if isinstance(part, str) else shown.get(part) for part in self.flow)
        return "\n\n".join(filter(None, parts))


def read(answer: str, most_pictures: int, most_characters: int) -> Manuscript | None:
    """Return the story in a model's answer, cut to the limits, or None if the answer holds none."""
    for found in loose_json.objects(answer):
        title = one_line(_text(found, "title"), LONGEST_TITLE).strip('#*_"“” ')
        passages = _passages(plain(_text(found, "story_markdown", "story", "markdown", "text")), title)
        kept = _within(passages, most_characters)
        if any(text for text, _ in kept):
            pictures = _illustrations(found.get("illustrations"))
            lost = _ids(passages) - _ids(kept)
            flow = _placed(kept, {id: one for id, one in pictures.items() if id not in lost}, most_pictures)
            return Manuscript(title or "A story", one_line(_text(found, "style"), 300), flow, kept != passages)
    return None


# A paragraph or a block of code, and the ids of the pictures that follow it.
_Passage = tuple[str, list[str]]


def _ids(passages: list[_Passage]) -> set[str]:
    return {id for _, ids in passages for id in ids}


def _text(found: Mapping[str, Any], *names: str) -> str:
    value = next(filter(None, map(found.get, names)), "")
    if not isinstance(value, list):
        value = [value]
    return "\n\n".join(part for part in value if isinstance(part, str))


def _id(written: object) -> str:
    number = re.search(r"\d{1,9}", str(written))
    return str(int(number[0])) if number else str(written).lower()


def _illustrations(listed: object) -> dict[str, Illustration]:
    items: Iterable[tuple[object, object]] = ()
    if isinstance(listed, dict):
        items = listed.items()
    elif isinstance(listed, list):
        items = enumerate(listed, 1)
    pictures: dict[str, Illustration] = {}
    for place, item in items:
        fields = item if isinstance(item, dict) else {"prompt": item}
        prompt = one_line(_text(fields, "image_prompt", "prompt", "description", "caption"), LONGEST_PROMPT)
        if prompt:
            caption = one_line(_text(fields, "caption"), LONGEST_CAPTION)
            pictures.setdefault(_id(fields.get("id", place)), Illustration(caption, prompt))
    return pictures


def _passages(story: str, title: str) -> list[_Passage]:
    if "\n" not in story:
        story = story.replace("\\n", "\n")  # It was escaped twice.
    passages: list[_Passage] = []
    for piece in fences.split(story):
        if isinstance(piece, fences.Block):
            passages.append((str(fences.Block(_MARKER.sub("", piece.code), piece.language)), []))
            continue
        # A marker on a line of its own ends a paragraph; one in a sentence waits for the paragraph's end.
        spaced = re.sub(rf"(?im)^(?:{_MARKER.pattern}) *$", "\\g<0>\n", piece)
        for paragraph in re.split(r"\n\s*\n", spaced):
            text = _OWN_PICTURE.sub("", _MARKER.sub("", paragraph)).strip()
            ids = [_id(id) for id in _MARKER.findall(paragraph)]
            # The page has the title already.
            repeats_title = not passages and text.strip("#*_ ").lower() == title.lower()
            is_only_marks = not text.strip("*_`>")
            if repeats_title or is_only_marks:
                text = ""
            passages.append((_inert(text, story), ids))
    return passages


def _inert(text: str, story: str) -> str:
    """Escape prose so that it can neither show a picture nor open a fence that would swallow ours."""
    # With no address anywhere, `vec![1]` is no picture, and in a code span the backslash would show.
    if re.search(r"\]\s*[(:\[!<]", story):
        text = text.replace("![", "!\\[")
    return re.sub(r"(?m)^([ \t]*)(?=```|~~~)", r"\1\\", text)


def _within(passages: list[_Passage], room: int) -> list[_Passage]:
    kept: list[_Passage] = []
    for text, ids in passages:
        if len(text) <= room:
            kept.append((text, ids))
            room -= len(text)
            continue
        if text.startswith("```"):
            break
        if sentences := _SENTENCES.match(text[: room + 1]):
            kept.append((sentences[0][:room], ids))
        elif not any(text for text, _ in kept):
            kept.append((f"{text[: room - 1].rsplit(' ', 1)[0]}…", ids))
        break
    return kept


def _placed(passages: list[_Passage], pictures: dict[str, Illustration], most: int) -> tuple[str | Illustration, ...]:
    """Put each picture at its first marker, and spread those that have none over the story."""
    after: dict[str, int] = {}
    for at, (_, ids) in enumerate(passages):
        for id in ids:
            if id in pictures and len(after) < most:
                after.setdefault(id, at)
    unmarked = [id for id in pictures if id not in after][: most - len(after)]
    for number, id in enumerate(unmarked):
        after[id] = (2 * number + 1) * (len(passages) - 1) // (2 * len(unmarked))
    flow: list[str | Illustration] = []
    for at, (text, _) in enumerate(passages):
        if text:
            flow.append(text)
        flow += [pictures[id] for id, place in after.items() if place == at]
    return tuple(flow)


def _literal(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&!|~]", r"\\\g<0>", text)
