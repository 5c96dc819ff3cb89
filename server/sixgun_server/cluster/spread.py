"""Which node should host which ladder. Every node works this out alike, so none has to lead."""

from collections import Counter
from collections.abc import Iterator

from sixgun_server.store.db.leases import ClusterState


def share(state: ClusterState, node: str) -> list[str]:
    """Return the unowned ladders that this node should claim. Each goes to the least loaded."""
    load, found = _load(state), []
    # Ladders that few nodes can host come first, and the others then even things out.
    for ladder in sorted(_unowned(state), key=lambda each: (len(_able(state, each)), each)):
        chosen = min(_able(state, ladder), key=lambda each: (load[each], each))
        load[chosen] += 1
        if chosen == node:
            found.append(ladder)
    return found


def surplus(state: ClusterState, node: str, settled_s: float) -> list[str]:
    """Return the ladders of which this node should give up one.

    The taker has at least two fewer, so each move evens things out and none is ever undone. It
    has also been up for a while, so a node that keeps crashing disturbs nobody.
    """
    if _unowned(state):
        return []
    load = _load(state)
    return [
        ladder
        for ladder in _owned(state, node)
        if any(
            load[other] <= load[node] - 2 and state.ages_s[other] >= settled_s
            for other in _able(state, ladder)
        )
    ]


def ladders(state: ClusterState) -> set[str]:
    """Return the ladders that are in any node's configuration."""
    return {ladder for member in state.members.values() for ladder in member.ladders}


def _load(state: ClusterState) -> Counter[str]:
    """Count each node's ladders, leaving out past seasons, which cost nothing."""
    current = ladders(state)
    return Counter(node for ladder, node in state.owners.items() if ladder in current)


def _owned(state: ClusterState, node: str) -> Iterator[str]:
    return (ladder for ladder, owner in state.owners.items() if owner == node)


def _unowned(state: ClusterState) -> set[str]:
    return ladders(state) - state.owners.keys()


def _able(state: ClusterState, ladder: str) -> list[str]:
    return [member.id for member in state.members.values() if ladder in member.ladders]
