"""Tells which webhook requests mean that docs may have changed."""

from chinwag.events import Event

HOOK = "docs"
# The headers in which forges name the event, with their values for a push.
_PUSHES = {
    "x-github-event": "push",
    "x-gitea-event": "push",
    "x-forgejo-event": "push",
    "x-gitlab-event": "push hook",
    "x-event-key": "repo:push",
}


def asks_for_refresh(event: Event) -> bool:
    """Return whether a request is authorised, and is either a forge's push or sent to the hook `docs`."""
    is_a_push = any(_PUSHES.get(name.lower()) == value.lower() for name, value in event.headers.items())
    return event.authorized and (is_a_push or event.hook == HOOK)
