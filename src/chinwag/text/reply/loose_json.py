"""Finds JSON objects in a model's answer, whatever surrounds them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,\s*+(?=[\]}])', re.DOTALL)
_ESCAPE = re.compile(r'(\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4}))|\\(\'?)')
MOST_TRIED = 20


def objects(text: str) -> Iterator[dict[str, Any]]:
    """Yield the JSON objects in the text, outermost first, with their keys in lower case.

    Raw line breaks, last commas and stray backslashes are forgiven.
    """
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=lambda pairs: {k.lower(): v for k, v in pairs})
    for brace in islice(re.finditer(r'\{\s*"', text), MOST_TRIED):
        rest = _ESCAPE.sub(lambda found: found[1] or found[2] or "\\\\", text[brace.start() :])
        with suppress(ValueError, RecursionError):
            yield decoder.raw_decode(_STRING_OR_LAST_COMMA.sub(lambda found: found[1] or "", rest))[0]
