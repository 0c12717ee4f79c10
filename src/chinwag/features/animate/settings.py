import math
import re

from chinwag.core.setting import OperatorLimit, Scope, address, no_more, positive
from chinwag.runtime.api.feature import Feature
from chinwag.runtime.dispatch.rate_limits import bucket

CAPABILITY = "llm.animate"
ANIMATE = bucket("animate", "Video clips", (2, 900), (4, 300), (1, 7200))


def _server(url: str) -> str:
    return address(url).removesuffix("/v1")


def _size(text: str) -> str:
    if not (found := re.fullmatch(r"([1-9][0-9]{1,3})\s*[xX×*]\s*([1-9][0-9]{1,3})", text)):
        raise ValueError("a width and a height, such as 1280x704")
    return f"{found[1]}x{found[2]}"


def _has_no_more_pixels(size: str, limit: str) -> bool:
    return math.prod(map(int, size.split("x"))) <= math.prod(map(int, limit.split("x")))


feature = Feature("Video")
enabled = feature.setting("animateEnabled", True, Scope.CHANNEL, "Whether clips can be asked for here.")
api_url = feature.setting(
    "animateApiUrl", "", Scope.GLOBAL, "The video server, without /v1. Empty turns video off.", _server
)
model = feature.setting("animateModel", "", Scope.CHANNEL_BY_OWNER, "The video model. Empty leaves it to the server.")
size = feature.setting(
    "animateSize",
    "1280x704",
    Scope.CHANNEL,
    "A clip's width and height.",
    _size,
    operator_limit=OperatorLimit(_has_no_more_pixels, ceiling="1920x1088"),
)
length = feature.setting(
    "animateDuration",
    7,
    Scope.CHANNEL,
    "A clip's length, in seconds.",
    positive,
    operator_limit=OperatorLimit(no_more, ceiling=30),
)
steps = feature.setting(
    "animateSteps",
    25,
    Scope.CHANNEL,
    "Denoising steps for a clip.",
    positive,
    operator_limit=OperatorLimit(no_more, ceiling=100),
)
audio = feature.setting("animateAudio", True, Scope.CHANNEL, "Whether a clip with no opening frame has sound.")
flow_shift = feature.setting("animateFlowShift", 12.0, Scope.GLOBAL, "The sampler's flow shift for the picture.")
audio_flow_shift = feature.setting("animateAudioFlowShift", 3.0, Scope.GLOBAL, "Its flow shift for the sound.")
timeout = feature.setting("animateTimeout", 60, Scope.GLOBAL, "Seconds for one request to the video server.", positive)
expiry = feature.setting(
    "animateExpiry", 1800, Scope.GLOBAL, "Seconds after which an unfinished clip is given up.", positive
)
render_seconds = feature.setting(
    "animateRenderSeconds", 135, Scope.GLOBAL, "Seconds that one clip takes, for the estimate of the wait.", positive
)
most_pending = feature.setting("animateMaxPending", 6, Scope.GLOBAL, "Clips that may wait at once; 0 for no limit.")
most_pending_each = feature.setting(
    "animateMaxPendingPerUser",
    2,
    Scope.GLOBAL,
    "Clips that one person may have waiting, unless they are an owner or admin; 0 for no limit.",
)
