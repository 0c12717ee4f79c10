"""Turns a picture or a clip into a link."""

from typing import Literal

from chinwag.turn.call import Call


def possible(call: Call) -> bool:
    return call.parts.site.public


def require(call: Call) -> None:
    """Raises a `ChinwagError` that names the setting, if there is nowhere to put one."""
    call.parts.site.require()


async def share(call: Call, data: bytes, suffix: Literal["jpg", "mp4"]) -> str:
    return await call.parts.site.save(call.line, "vid" if suffix == "mp4" else "img", suffix, data)
