"""From a request to a link."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from chinwag.core.errors import ChinwagError, ServiceError, retold
from chinwag.core.logs import log
from chinwag.core.text import one_line
from chinwag.features.meme import memegen, picker
from chinwag.features.meme.memegen import Memegen
from chinwag.features.meme.request import MemeRequest, is_link
from chinwag.features.meme.settings import aliases, edit_model
from chinwag.features.meme.templates import Template, key, resolve
from chinwag.runtime.api.call import Call
from chinwag.runtime.media import painter, pictures, planning, sharing

BOXES_ON_A_PICTURE = 2
_SENT_TO_EDIT = 1280
_NO_PICTURE = "(I couldn't add the picture.)"


@dataclass(frozen=True)
class Plan:
    request: MemeRequest
    # A template, a picture's address, or None if the picker is to choose.
    base: Template | str | None

    @property
    def only_a_name(self) -> bool:
        return self.base is not None and not (self.request.captions or self.request.brief or self.request.picture)

    @property
    def needs_the_picker(self) -> bool:
        return self.base is None or (
            isinstance(self.base, Template) and bool(self.request.brief) and not self.request.captions
        )


async def plan(call: Call, request: MemeRequest) -> Plan:
    """Finds what the subject names, and refuses what could not be made. It calls no model."""
    named = {key(name): target for name, _, target in (alias.partition("=") for alias in call.get(aliases))}
    subject = named.get(key(request.subject), request.subject)
    if is_link(subject):
        if len(request.captions) > BOXES_ON_A_PICTURE:
            raise ChinwagError(f"A picture takes 2 captions, top and bottom, and you gave {len(request.captions)}.")
        sharing.require(call)
        await asyncio.to_thread(_check, request)
        return Plan(request, subject)
    template = resolve(subject, await call.services.state(Memegen).templates(), loosely=bool(request.captions))
    if template and len(request.captions) > template.boxes:
        raise ChinwagError(f"{_title(template)} takes {template.box_count}, and you gave {len(request.captions)}.")
    memegen.segments(request.captions)
    if (planned := Plan(request, template)).needs_the_picker:
        with _naming_the_miss(request):
            planning.require(call, picker.PICKING)
    return planned


@contextmanager
def _naming_the_miss(request: MemeRequest) -> Iterator[None]:
    try:
        yield
    except ChinwagError as error:
        if request.subject and request.captions:
            raise retold(error, f"No one template is called '{one_line(request.subject, 60)}'. {error}") from error
        raise


def describe(plan: Plan) -> str:
    if not isinstance(template := plan.base, Template):
        return f"A picture takes 2 captions. Example: meme {plan.request.subject} | top text | bottom text"
    example = template.example if any(template.example) else [f"text {n + 1}" for n in range(min(template.boxes, 12))]
    return f"{_title(template)} takes {template.box_count}. Example: meme {' | '.join([template.id, *example])}"


async def make(call: Call, plan: Plan) -> str:
    """The reply: a link, and whatever the asker didn't choose."""
    request, base = plan.request, plan.base
    if isinstance(base, str):
        return await _on_a_picture(call, base, request)
    if base and not plan.needs_the_picker:
        return " ".join(await _on_a_template(call, base, request))
    choices = [base] if base else await call.services.state(Memegen).templates()
    with _naming_the_miss(request):
        template, request = await picker.pick(call, request, choices)
    link, *notes = await _on_a_template(call, template, request)
    return " ".join([link, f"({' | '.join([template.id, *request.captions])})", *notes])


async def _on_a_picture(call: Call, url: str, request: MemeRequest) -> str:
    if not request.captions and not request.picture:
        raise ChinwagError("Give that picture one or two captions.")
    original = await sharing.picture_at(call, url)
    painted = None
    if request.picture:
        jpeg = await asyncio.to_thread(pictures.as_jpeg, original, _SENT_TO_EDIT)
        painted = await _if_possible(call, lambda: _edited(call, jpeg, request.picture))
    link = await sharing.share(call, await asyncio.to_thread(_draw, painted or original, request), "jpg")
    return f"{link} {_NO_PICTURE}" if request.picture and not painted else link


def _check(request: MemeRequest) -> None:
    from chinwag.features.meme.captions import letterings

    letterings(request)


def _draw(data: bytes, request: MemeRequest) -> bytes:
    from chinwag.features.meme.captions import draw

    return draw(data, request)


async def _on_a_template(call: Call, template: Template, request: MemeRequest) -> list[str]:
    """The link, and then any notes."""
    server = call.services.state(Memegen)
    link = server.link(template, request)
    jpeg = await _rendered(server, link)

    async def with_picture() -> bytes:
        sharing.require(call)
        if not template.slots:
            return await _edited(call, jpeg, request.picture)
        slot = await sharing.share(call, (await painter.paint(call, request.picture, reword=False)).jpeg, "jpg")
        return await _rendered(server, server.link(template, request, slot))

    painted = await _if_possible(call, with_picture) if request.picture else None
    hosted = await _hosted(call, painted or jpeg)
    return [hosted or link, _NO_PICTURE] if request.picture and not (painted and hosted) else [hosted or link]


async def _hosted(call: Call, jpeg: bytes) -> str:
    """Empty if the server's own link must do."""
    try:
        return await sharing.share(call, jpeg, "jpg") if sharing.possible(call) else ""
    except ChinwagError as error:
        log.warning("The meme stays on the meme server: %s", error)
        return ""


async def _rendered(server: Memegen, link: str) -> bytes:
    data = await server.render(link)
    try:
        return await asyncio.to_thread(pictures.as_jpeg, data)
    except ChinwagError:
        raise ServiceError("The meme server sent no picture that I can read.") from None


async def _edited(call: Call, jpeg: bytes, picture: str) -> bytes:
    prompt = f"Work this into the picture, and keep its layout and any lettering exactly as they are: {picture}"
    return (await painter.edit(call, call.get(edit_model), jpeg, prompt, edit_model)).jpeg


async def _if_possible(call: Call, paint: Callable[[], Awaitable[bytes]]) -> bytes | None:
    """A meme is worth posting without its picture."""
    if not call.get(edit_model):
        return None
    try:
        return await paint()
    except ChinwagError as error:
        log.warning("The meme goes without its picture: %s", error)
        return None


def _title(template: Template) -> str:
    return f"{template.id} ({template.name})"
