"""The way to Go, whichever the transport. pybridge.Program describes these functions."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

send: Callable[..., object]
receive: Callable[..., bytes]
post: Callable[[int, bytes], object]
interrupt: Callable[..., object]

_main = vars(sys.modules["__main__"])
embedded = "bridge_send" in _main
if embedded:
    send, receive = _main["bridge_send"], _main["bridge_receive"]
    post, interrupt = _main["bridge_post"], _main["bridge_interrupt"]
else:
    from jaigent._host.pipes import Pipes

    _pipes = Pipes()
    send, receive, post, interrupt = _pipes.send, _pipes.receive, _pipes.post, _pipes.interrupt

#: True in a copy made by os.fork, which has no Go to talk to.
forked = False


def _mark_forked() -> None:
    global forked
    forked = True


os.register_at_fork(after_in_child=_mark_forked)
