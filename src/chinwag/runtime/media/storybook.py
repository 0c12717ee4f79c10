"""Makes an illustrated story page from a brief. Who may ask, and how often, is for the caller to decide."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from chinwag.core.errors import ChinwagError, ServiceError
from chinwag.core.logs import fields, log
from chinwag.core.setting import Scope, Section, positive
from chinwag.core.text import plural
from chinwag.infra.web.page import Page
from chinwag.llm.messages import Json, Message, Prompt
from chinwag.llm.workloads import Workload, assistant_model
from chinwag.runtime.api.call import Call
from chinwag.runtime.media import manuscript, painter, sharing, writing
from chinwag.runtime.media.manuscript import Illustration, Manuscript
from chinwag.text.checks import history_filters
from chinwag.text.reply.model_markup import for_people

section = Section("Storybooks")
max_images = section.setting(
    "verseStorybookMaxImages", 5, Scope.CHANNEL_BY_OWNER, "Pictures that a story may have; 0 for text alone."
)
max_characters = section.setting(
    "verseStorybookMaxChars", 6000, Scope.CHANNEL, "Characters of text that a story may have.", positive, most=30_000
)
image_timeout = section.setting(
    "verseStorybookImageTimeout",
    45,
    Scope.CHANNEL,
    "Seconds that one of a story's pictures may take.",
    positive,
    most=600,
)

STORY = Workload("story", (assistant_model,))
SYSTEM = files(__package__).joinpath("storybook.txt").read_text("utf-8").strip()
TRIES = 3
# Seconds. Somebody who has waited this long for the text is told that the pictures are still to come.
SLOW_WRITING = 20
# With room to spare, since models overshoot.
CHARACTERS_A_WORD = 8
EMBEDDED_WORDS, EMBEDDED_PICTURES = 200, 2
LONGEST_ANSWER = 100_000


@dataclass(frozen=True)
class Book:
    """A published story."""

    title: str
    link: str
    pictures: int
    # Why each of the other pictures is missing.
    failures: tuple[str, ...]
    shortened: bool

    @property
    def announcement(self) -> str:
        """The line that gives the story's link, and says what is missing from it."""
        wanted = plural(self.pictures + len(self.failures), "picture")
        if self.failures:
            facts = [f"{self.pictures} of {wanted} came out"]
        elif self.pictures:
            facts = [wanted]
        else:
            facts = ["text only"]
        if self.shortened:
            facts.append("shortened to fit")
        cause = f" | {self.failures[0]}" if self.failures and not self.pictures else ""
        return f"“{self.title}” ({', '.join(facts)}): {self.link}{cause}"


async def make(
    call: Call,
    brief: str,
    notes: Sequence[str] = (),
    *,
    most_pictures: int | None = None,
    most_characters: int | None = None,
    workload: Workload = STORY,
) -> Book:
    """Write, illustrate and publish a story, or raise `ChinwagError`.

    `notes` reach the writer as data. The two limits take the place of their settings.
    """
    services, line = call.services, call.line
    if most_pictures is None:
        most_pictures = call.get(max_images)
    services.site.require()
    if most_pictures:
        painter.require(call)
    began = services.clock.monotonic()
    with services.outbox.typing(line):
        story = await _write(call, workload, brief, notes, most_pictures, most_characters or call.get(max_characters))
        if story.illustrations and services.clock.monotonic() - began >= SLOW_WRITING:
            news = f"“{story.title}” is written; the pictures are on their way."
            services.outbox.say(line, services.outbox.marked(line, news))
        async with asyncio.TaskGroup() as group:
            drawn = {one: group.create_task(_illustrate(call, one, story.style)) for one in story.illustrations}
        links = {one: link for one, task in drawn.items() if isinstance(link := task.result(), str)}
        model = str(workload.model(services.host, line.place))
        page = Page("story", story.title, story.markdown(links), services.outbox.clean(brief), model)
        failures = tuple(str(task.result()) for one, task in drawn.items() if one not in links)
        return Book(story.title, await services.site.publish(line, page), len(links), failures, story.shortened)


async def _write(
    call: Call, workload: Workload, brief: str, notes: Sequence[str], pictures: int, characters: int
) -> Manuscript:
    words, schema = max(characters // CHARACTERS_A_WORD, 1), None
    if call.has_small_model(workload):
        words, pictures = min(words, EMBEDDED_WORDS), min(pictures, EMBEDDED_PICTURES)
        schema = _schema(pictures)
    asked = "\n".join([*(f"Note: {note}" for note in notes), f"Brief: {brief}"])
    first = prompt = Prompt(SYSTEM.format(words=words, pictures=pictures), (Message("user", asked),), schema=schema)
    for attempt in range(1, TRIES + 1):
        completion = await writing.write(call, workload, "storybook", prompt)
        answer = for_people(completion.text[:LONGEST_ANSWER])
        story = await asyncio.to_thread(manuscript.read, answer, pictures, characters)
        if story:
            return story
        if "{" not in answer and history_filters.safety_refusal(history_filters.CheckedReply(answer)):
            raise ChinwagError("The model declined to write that. Try another brief.")
        log.warning("storybook unreadable %s", fields(attempt=attempt, chars=len(answer), cut=completion.cut))
        fault = "was cut off. Write half as much" if completion.cut else "was not valid JSON with those fields"
        prompt = first.with_aside(f"Your last answer {fault}. Give only the JSON object")
    raise ServiceError(f"The model gave no story that I could read in {TRIES} tries. Try again, or reword the brief.")


async def _illustrate(call: Call, illustration: Illustration, style: str) -> str | ChinwagError:
    """Draw and publish one picture. Return its link, or the error that says why there is none."""
    prompt = f"{illustration.prompt}\nStyle: {style}" if style else illustration.prompt
    try:
        painting = await painter.paint(call, prompt, "landscape", reword=False, seconds=call.get(image_timeout))
        return await sharing.share(call, painting.jpeg, "jpg")
    except ChinwagError as error:
        log.warning("A story's picture is left out: %s", error)
        return error


def _schema(pictures: int) -> Json:
    def closed(**properties: Json) -> Json:
        return {"properties": properties, "required": list(properties), "type": "object", "additionalProperties": False}

    short, long = ({"type": "string", "maxLength": length} for length in (80, 250))
    picture = closed(id={"type": "integer"}, caption=short, image_prompt=long)
    listed = {"type": "array", "items": picture, "minItems": min(pictures, 1), "maxItems": pictures}
    return closed(title=short, style=short, story_markdown={"type": "string"}, illustrations=listed)
