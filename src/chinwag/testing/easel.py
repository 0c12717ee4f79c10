"""The providers' endpoints for pictures, as their servers see them."""

import base64
import io
from dataclasses import dataclass

from chinwag.testing.dialects import Invalid, Json

ROUTES = ("/v1/images/generations", "/v1/images/edits")


@dataclass(frozen=True)
class AskedPicture:
    """A request for a picture that the model received."""

    path: str
    model: str
    key: str
    body: Json
    prompt: str
    # The picture that it was asked to change.
    original: bytes


def png(width: int = 64, height: int = 64, colour: str = "teal") -> bytes:
    """Return a PNG file of one colour."""
    from PIL import Image

    file = io.BytesIO()
    Image.new("RGB", (width, height), colour).save(file, "PNG")
    return file.getvalue()


def wants_a_picture(body: Json) -> bool:
    """Return whether a Gemini request asks for a picture. Its image models share the address of its chat models."""
    return "IMAGE" in body.get("generationConfig", {}).get("responseModalities", ())


def read(path: str, model: str, key: str, body: Json) -> AskedPicture:
    """Parse a request for a picture, and raise `Invalid` if the provider would refuse it."""
    original = ""
    if path.endswith(":generateContent"):
        first, *more = body["contents"][0]["parts"]
        prompt, original = first["text"], more[0]["inlineData"]["data"] if more else ""
    else:
        prompt = body["prompt"]
        if path.endswith("/edits"):
            original = body["image"]["url"].partition(";base64,")[2]
        if (model.startswith("gpt-image") and "response_format" in body) or ("grok" in model and "size" in body):
            raise Invalid("this model doesn't take that parameter")
    if not prompt.strip():
        raise Invalid("the prompt is empty")
    return AskedPicture(path, model, key, body, prompt, base64.b64decode(original, validate=True))


def answer(path: str, picture: bytes) -> Json:
    """Return the body of a response that holds the picture, in the format of that path."""
    data = base64.b64encode(picture).decode()
    if path.endswith(":generateContent"):
        parts = [{"text": "Here it is."}, {"inlineData": {"mimeType": "image/png", "data": data}}]
        return {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 1290},
        }
    return {"created": 1, "data": [{"b64_json": data}]}


def refusal(path: str, model: str) -> tuple[Json, int]:
    """Return the body and status with which a content filter refuses a prompt.

    Each names the category "violence" where the real one can name any.
    """
    if path.endswith(":generateContent"):
        return {"candidates": [{"finishReason": "IMAGE_SAFETY"}]}, 200
    if "grok" in model:
        error = "Generated image rejected by content moderation: violence."
        return {"code": "invalid-argument", "error": error, "usage": {"cost_in_usd_ticks": 200_000_000}}, 400
    return {"error": {"code": "moderation_blocked", "message": "safety_violations=[violence]"}}, 400
