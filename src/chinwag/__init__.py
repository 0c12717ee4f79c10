"""An AI member of an IRC channel. These names are all that a tool's author needs."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar, overload

if TYPE_CHECKING:
    from chinwag.core.errors import ChinwagError as ToolError
    from chinwag.runtime.api.call import Call
    from chinwag.runtime.api.tool import Result

__all__ = ["Call", "Result", "ToolError", "tool"]

_F = TypeVar("_F", bound=Callable[..., Any])
# Imported on first use: they bring in the database and the HTTP client, which `chinwag --help` must not wait for.
_LAZY_NAMES = {
    "Call": ("chinwag.runtime.api.call", "Call"),
    "Result": ("chinwag.runtime.api.tool", "Result"),
    "ToolError": ("chinwag.core.errors", "ChinwagError"),
}


def __getattr__(name: str) -> Any:
    if name == "events":  # It outlives a reload, which makes this module anew without it.
        return import_module("chinwag.events")
    if name not in _LAZY_NAMES:
        raise AttributeError(f"module 'chinwag' has no attribute {name!r}")
    module, attribute = _LAZY_NAMES[name]
    return getattr(import_module(module), attribute)


@overload
def tool(function: _F, /) -> _F: ...
@overload
def tool(
    *, capability: str = ..., account: bool = ..., timeout: float = ..., writes: bool = ...
) -> Callable[[_F], _F]: ...
def tool(
    function: Any = None,
    /,
    *,
    capability: str = "llm.ask",
    account: bool = False,
    timeout: float = 20,
    writes: bool = True,
) -> Any:
    """Declare who may use a tool, for how many seconds, and whether it changes anything.

    The function is returned as it is, with those options attached.
    """
    if function is not None and not callable(function):
        raise TypeError('tool takes its options by name, as in @tool(capability="trusted")')
    if not isinstance(capability, str) or capability.split() != [capability]:
        raise ValueError("a tool's capability must be one word")
    if not timeout > 0:
        raise ValueError("a tool's timeout must be more than 0 seconds")

    def mark(function: _F) -> _F:
        # A plain dict, since the function may outlive this module in a reload.
        function.__dict__["chinwag_options"] = {
            "capability": capability,
            "account": account,
            "timeout": timeout,
            "writes": bool(writes),
        }
        return function

    return mark(function) if function else mark
