import pytest

from chinwag.testing.easel import png


def entry(id, name, lines=2, overlays=0, example=(), keywords=()):
    return {
        "id": id,
        "name": name,
        "lines": lines,
        "overlays": overlays,
        "styles": [],
        "example": {"text": list(example), "url": ""},
        "keywords": list(keywords),
    }


CATALOGUE = [
    *(entry(f"filler{number}", f"Filler Number {number}") for number in range(60)),
    entry("drake", "Drakeposting", example=["no", "yes"], keywords=["hotline bling"]),
    entry("db", "Distracted Boyfriend", 3),
    entry("yallgot", "Y'all Got Any More of Them"),
    entry("perfection", "Perfection", overlays=1),
    entry("otter", "Smug Otter", keywords=["river"]),
    {"id": "../broken", "name": "Broken", "lines": 2},
    None,
]


@pytest.fixture
def memegen(service):
    """A memegen server. `renders(path)` gives it a picture to send, and `rendered` are the requests for any."""
    service.answer("/templates/", CATALOGUE)
    service.renders = lambda path, status=200: service.answer(f"/images/{path}.jpg", png(600, 400, "navy"), status)
    service.rendered = lambda: [visit for visit in service.visits if visit.path.startswith("/images/")]
    return service
