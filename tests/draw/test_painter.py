"""`paint` and `edit` against each provider's wire format."""

import io

import pytest
from PIL import Image

from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line, Person, Place, Room
from chinwag.media import painter
from chinwag.store.tables import usage
from chinwag.testing.easel import png
from chinwag.testing.stage import KEYS
from chinwag.turn.call import Call

MODELS = [
    ("xai/grok-imagine-image", "XAI_API_KEY", '"aspect_ratio": "3:4"', 0.02),
    ("gpt-image-1", "OPENAI_API_KEY", '"size": "1024x1536"', None),
    ("openai/dall-e-3", "OPENAI_API_KEY", '"size": "1024x1792"', None),
    ("gemini/imagen-4.0-generate-001", "GEMINI_API_KEY", '"aspectRatio": "3:4"', 0.04),
    ("gemini/gemini-2.5-flash-image", "GEMINI_API_KEY", '"aspectRatio": "3:4"', 0.0387),
]


def call(bench):
    return Call(Line(Place("net", "#chan"), Person("alice", "", "alice"), "", Room("chinwag")), bench.engine.parts)


async def booked(bench):
    return [(row.workload, row.status, row.cost) for row in await bench.rows(usage)]


@pytest.mark.parametrize(("name", "variable", "shape", "price"), MODELS)
async def test_each_provider_paints_and_refuses(bench, name, variable, shape, price):
    await bench.start(imageModel=name)
    bench.model.will_draw(png(30, 40))
    picture = Image.open(io.BytesIO((await painter.paint(call(bench), "a heron", "portrait")).jpeg))
    assert (picture.format, picture.size) == ("JPEG", (30, 40))
    [order] = bench.model.images
    assert (order.prompt, order.key) == ("a heron", KEYS[variable])
    assert shape in str(order.body).replace("'", '"')
    assert await booked(bench) == [("draw:image", "success", price and pytest.approx(price, abs=1e-4))]

    bench.model.will_refuse_image()
    with pytest.raises(ChinwagError, match="refused that request") as refusal:
        await painter.paint(call(bench), "a duel", reword=False)
    assert "violence" not in str(refusal.value)


@pytest.mark.parametrize("name", ["xai/grok-imagine-image", "gemini/gemini-2.5-flash-image"])
async def test_an_edit_sends_the_original(bench, name):
    assert (await painter.edit(call(bench), name, b"original", "add a hat")).jpeg.startswith(b"\xff\xd8")
    assert [(order.prompt, order.original) for order in bench.model.images] == [("add a hat", b"original")]
