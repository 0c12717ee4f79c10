"""A model and the outside services, on loopback, which know just enough to answer the commands' examples."""

import itertools
import json
from datetime import UTC, datetime

from chinwag.testing.dialects import Calls
from chinwag.testing.model import Asked, ScriptedModel
from chinwag.testing.service import Service, Visit, response

_STORY = {
    "title": "The snail",
    "style": "watercolour",
    "story_markdown": "The hare slept, and the snail did not.\n\n[[illustration:1]]\n\nSo the snail won.",
    "illustrations": [{"id": 1, "caption": "The finish", "image_prompt": "A snail crosses a finishing line"}],
}
_CODE = "This adds two numbers.\n\n```python\ndef add(a, b):\n    return a + b\n```"
_MAKERS = ("generate_code", "generate_image", "generate_video")


class Improviser(ScriptedModel):
    """It goes by what a request asks for, so the cases may come in any order."""

    def _next(self, asked: Asked) -> str | Calls:
        forced = asked.body.get("tool_choice", {}).get("function", {}).get("name")
        named = (name for name in _MAKERS if name in asked.tools and name in asked.system)
        if not asked.results and (tool := forced or next(named, None)):
            return [(f"call_{next(self._ids)}", tool, {"prompt": asked.question.rpartition(" says: ")[2]})]
        if "story_markdown" in asked.system:
            return json.dumps(_STORY)
        return _CODE if "fenced blocks" in asked.system else "The capital of France is Paris."


def stock(service: Service) -> None:
    """Each service is under its real host's name. Clips are taken and never finish."""
    today = datetime.now(UTC).date().isoformat()
    paris = {"name": "Paris", "latitude": 48.85, "longitude": 2.35, "country": "France", "country_code": "FR"}
    day = {"time": today, "weather_code": 0, "temperature_2m_min": 9, "temperature_2m_max": 17}
    meaning = {"partOfSpeech": "noun", "definitions": [{"definition": "Light talk."}], "synonyms": ["talk"]}
    answers = {
        "/geocoding-api.open-meteo.com/v1/search": {"results": [paris]},
        "/api.open-meteo.com/v1/forecast": {
            "current": {"time": f"{today}T12:00", "temperature_2m": 15, "weather_code": 0},
            "daily": {name: [value] for name, value in {**day, "precipitation_probability_max": 0}.items()},
        },
        "/api.dictionaryapi.dev/api/v2/entries/en/chat": [{"word": "chat", "meanings": [meaning]}],
        "/api.datamuse.com/words": [{"word": "receive"}],
        "/api.memegen.link/templates/": [{"id": "fry", "name": "Futurama Fry", "lines": 2}],
    }
    for path, body in answers.items():
        service.answer(path, body)
    numbers = itertools.count(1)

    def take_clip(_: Visit) -> object:
        job = {"id": f"clip{next(numbers)}", "status": "queued"}
        service.answer(f"/v1/videos/{job['id']}", job)
        return response(job)

    service.answer_with("/v1/videos", take_clip)
