"""Offers, bookings and live matches are each looked up by match id and by bot."""

from typing import Generic, Protocol, TypeVar


class _HasBots(Protocol):
    @property
    def bots(self) -> tuple[str, ...]: ...


T = TypeVar("T", bound=_HasBots)


class MatchIndex(Generic[T]):
    """Keeps its items in the order in which they were added."""

    def __init__(self) -> None:
        self.by_id: dict[str, T] = {}
        self._by_bot: dict[str, dict[str, T]] = {}

    def __len__(self) -> int:
        return len(self.by_id)

    def of(self, bot: str) -> dict[str, T]:
        return self._by_bot.get(bot) or {}

    def add(self, match_id: str, item: T) -> None:
        self.by_id[match_id] = item
        for bot in item.bots:
            self._by_bot.setdefault(bot, {})[match_id] = item

    def remove(self, match_id: str) -> T:
        item = self.by_id.pop(match_id)
        for bot in item.bots:
            del self._by_bot[bot][match_id]
            if not self._by_bot[bot]:
                del self._by_bot[bot]
        return item

    def clear(self) -> None:
        self.by_id.clear()
        self._by_bot.clear()
