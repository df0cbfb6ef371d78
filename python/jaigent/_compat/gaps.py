"""Refuse what the stand-in lacks, in a way that the server cannot hide."""

from __future__ import annotations

from jaigent.errors import ToolError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection

#: The word for a feature, by a part of the names that belong to it.
_FEATURES = {
    "middleware": "middleware",
    "auth": "auth",
    "token_verifier": "auth",
    "mount": "mounts",
    "import_server": "mounts",
    "lowlevel": "the low-level Server",
    "server.Server": "the low-level Server",
    "Options": "the low-level Server",
    "server.models": "the low-level Server",
    "_mcp_server": "the low-level Server",
    "stdio": "the low-level Server",
    "elicit": "elicitation",
    "sample": "sampling",
    "create_message": "sampling",
    "_app": "a web application of its own",
}


class Gap(ToolError):
    """The use of something that the stand-in lacks.

    It is not an ImportError or an AttributeError, which a server might catch and go on without its auth.
    """


#: Each gap that has been raised, by its reason.
_raised: dict[str, Gap] = {}
#: Says how to run this server on its own framework. script.py sets it.
remedy: Callable[[], str] = str
#: Is told of each new gap once the server has loaded, since the server may catch it. serving.py sets it.
notify: Callable[[str], None] | None = None


def first() -> Gap | None:
    """Return the first gap. It fails a load even if the server caught it."""
    return next(iter(_raised.values()), None)


def lacking(name: str) -> Gap:
    """Return the error for a name of the framework."""
    feature = next((word for part, word in _FEATURES.items() if part in name), None)
    used = f"{feature} ({name})" if feature else name
    return refusal(f"it uses {used}, which jaigent's stand-in for its framework lacks")


def refusal(reason: str) -> Gap:
    gap = Gap(f"{reason}; {remedy()}")
    if notify and reason not in _raised:
        notify(str(gap))
    _raised.setdefault(reason, gap)
    return gap


def refuse_options(owner: str, options: dict[str, object], harmless: Collection[str] = ()) -> None:
    """Refuse each option that is set, but for those named in harmless."""
    for name, value in options.items():
        if value and name not in harmless:
            raise lacking(f"{owner}({name}=)")
