import base64

from hypothesis import given
from hypothesis import strategies as st

from chinwag.features.web.images import links

PNG, JPEG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\xff\xd8\xff\xe0\0\x10JFIF"


def shown(bench):
    content = bench.model.requests[-1].body["messages"][-1]["content"]
    return [part["image_url"]["url"] for part in content if "image_url" in part] if isinstance(content, list) else []


async def test_the_model_sees_the_image_as_the_type_that_it_really_is(bench, start, service, internet):
    service.answer("/Cat.PNG", JPEG, headers={"Content-Type": "image/png"})
    await bench.ask(f"what is this ({internet.site}/Cat.PNG?size=2)?")
    assert shown(bench) == [f"data:image/jpeg;base64,{base64.b64encode(JPEG).decode()}"]
    assert service.visits[0].query["size"] == "2"
    await bench.ask("thanks")
    assert (shown(bench), len(service.visits)) == ([], 1)


async def test_three_images_at_most(bench, start, service, internet):
    for number in range(5):
        service.answer(f"/{number}.png", PNG)
    await bench.ask(",".join(f"{internet.site}/{number}.png" for number in (0, 0, 1, 2, 3, 4)))
    assert len(shown(bench)) == len(service.visits) == 3
    assert "first 3 of the 5" in bench.model.requests[-1].question


async def test_the_model_is_told_why_one_is_missing(bench, start, service, internet):
    service.answer("/ok.png", PNG)
    service.answer("/page.png", b"<html>", headers={"Content-Type": "image/png"})
    service.answer("/huge.png", PNG + bytes(2**21))
    for link, why in {
        f"{internet.site}/page.png": "not a PNG",
        f"{internet.site}/huge.png": "2 MiB",
        f"{internet.site}/gone.png": "HTTP 404",
        f"{internet.site}/a/%2e./ok.png": "with .. in",
        f"http://inside.test:{service.port}/ok.png": "private",
        "http://unknown.test/ok.png": "couldn't find",
        "file:///ok.png": "only open http",
    }.items():
        assert await bench.ask(f"compare {link} with {internet.site}/ok.png") == "OK."
        assert why in bench.model.requests[-1].question and len(shown(bench)) == 1


def test_other_links_are_left_alone():
    assert not links("http://a.png https://a.test/a.svg https://a.test/?f=a.png https://a.test/a.png.html cat.png")


@given(
    st.from_regex(r"https?://a\.test/[a-z0-9_/(),-]{1,12}\.(jpg|JPEG|png|gif|webp|bmp)(\?a=1)?", fullmatch=True),
    st.sampled_from(["{}", "<{}>", "({}).", '"{}"', "'{}'", "see:{}, ok", "![a]({})", "`{}`", "{}?!", "“{}”"]),
)
def test_a_link_is_found_in_any_punctuation(link, sentence):
    assert links(sentence.format(link)) == [link]
