"""What Ctrl-C and SIGTERM do while `connect` runs."""

import signal
from collections.abc import Callable
from typing import Self

from sixgun.client._play.main_thread import MainThread


class Interrupts:
    """Turns both into KeyboardInterrupt, so that the bot's process is ended in good order.

    After SIGTERM, this process then dies of it, as it would have.
    """

    def __init__(self, main_thread: MainThread | None) -> None:
        self._main_thread = main_thread
        self._on_next: Callable[[], object] | None = None
        self._terminated = False

    def on_next(self, callback: Callable[[], object]) -> None:
        """Have the next Ctrl-C call this, in place of interrupting."""
        self._on_next = callback

    def __enter__(self) -> Self:
        self._earlier = signal.signal(signal.SIGINT, self._interrupt)
        if signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            signal.signal(signal.SIGTERM, self._terminate)
        return self

    def __exit__(self, *_: object) -> None:
        signal.signal(signal.SIGINT, self._earlier)
        if signal.getsignal(signal.SIGTERM) == self._terminate:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if self._terminated:
            signal.raise_signal(signal.SIGTERM)

    def _interrupt(self, *_: object) -> None:
        if self._main_thread is not None and self._main_thread.handle_interrupt():
            return
        callback, self._on_next = self._on_next, None
        if callback is None:
            raise KeyboardInterrupt
        callback()

    def _terminate(self, *_: object) -> None:
        self._terminated = True
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        raise KeyboardInterrupt
