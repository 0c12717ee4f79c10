"""A request's JSON. Most of a call to a model is its list of tools, which is the same as in the last call."""

import json
from functools import cached_property
from typing import Any

_encode = json.JSONEncoder(check_circular=False).encode


class Fixed(list[Any]):
    """A list that never changes. As a field of a body, it is encoded only once."""

    @cached_property
    def json(self) -> str:
        return _encode(self)


def encoded(body: Any) -> bytes:
    fixed = [name for name, value in body.items() if type(value) is Fixed] if isinstance(body, dict) else []
    if not fixed:
        return _encode(body).encode()
    others = _encode({name: value for name, value in body.items() if name not in fixed})[1:-1]
    fields = [others, *[f"{_encode(name)}: {body[name].json}" for name in fixed]]
    return f"{{{', '.join(filter(None, fields))}}}".encode()
