"""Which node should host which ladder. Every node works this out alike, so none has to lead."""

from collections import Counter
from collections.abc import Iterator

from sixgun_server.store.db.leases import Roll


def share(roll: Roll, node: str) -> list[str]:
    """The ladders with no owner that fall to this node. Each goes to whoever has fewest."""
    load, found = _load(roll), []
    # Ladders that few nodes can host come first, and the others then even things out.
    for ladder in sorted(_unowned(roll), key=lambda each: (len(_able(roll, each)), each)):
        chosen = min(_able(roll, ladder), key=lambda each: (load[each], each))
        load[chosen] += 1
        if chosen == node:
            found.append(ladder)
    return found


def surplus(roll: Roll, node: str, settled_s: float) -> list[str]:
    """This node's ladders, any one of which it should give up.

    The taker has at least two fewer, so each move evens things out and none is ever undone. It
    has also been up for a while, so a node that keeps crashing disturbs nobody.
    """
    if _unowned(roll):
        return []
    load = _load(roll)
    return [
        ladder
        for ladder in _owned(roll, node)
        if any(
            load[other] <= load[node] - 2 and roll.ages_s[other] >= settled_s
            for other in _able(roll, ladder)
        )
    ]


def ladders(roll: Roll) -> set[str]:
    """Those in any member's configuration."""
    return {ladder for member in roll.members.values() for ladder in member.ladders}


def _load(roll: Roll) -> Counter[str]:
    """Count each node's ladders, leaving out past seasons, which cost nothing."""
    current = ladders(roll)
    return Counter(node for ladder, node in roll.owners.items() if ladder in current)


def _owned(roll: Roll, node: str) -> Iterator[str]:
    return (ladder for ladder, owner in roll.owners.items() if owner == node)


def _unowned(roll: Roll) -> set[str]:
    return ladders(roll) - roll.owners.keys()


def _able(roll: Roll, ladder: str) -> list[str]:
    return [member.id for member in roll.members.values() if ladder in member.ladders]
