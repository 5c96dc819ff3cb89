"""A newer server may send enum values that this SDK does not know."""

from copy import deepcopy

import pytest

from sixgun import games, lab
from sixgun.games import outlaws, quickdraw
from sixgun.v1.cards_pb2 import Card

TABLES = [("gunslingers", {}), ("outlaws", {}), ("quickdraw", {"fouls": "called"})]
AIDS = {"outlaws": outlaws.unseen_rewards, "quickdraw": quickdraw.unseen_action_cards}


def enum_fields(message, path=()):
    """Yields the path to each enum field that is set. The deck is fixed, so cards are left out."""
    for field, value in message.ListFields():
        if field.message_type:
            parts = [(None, value)] if hasattr(value, "ListFields") else enumerate(value)
            for index, part in parts:
                yield from enum_fields(part, (*path, (field, index)))
        elif field.enum_type not in (None, Card.DESCRIPTOR):
            yield (*path, (field, None if isinstance(value, int) else 0))


def with_value(message, path, value):
    changed = part = deepcopy(message)
    *steps, (last, place) = path
    for field, index in steps:
        part = getattr(part, field.name) if index is None else getattr(part, field.name)[index]
    if place is None:
        setattr(part, last.name, value)
    else:
        getattr(part, last.name)[place] = value
    return changed


def newer_forms(messages):
    """Yields each message with one value replaced by the enum's next number, and by a far one."""
    seen = set()
    for message in messages:
        for path in enum_fields(message):
            if (kind := tuple(field.full_name for field, _ in path)) not in seen:
                seen.add(kind)
                unused = max(path[-1][0].enum_type.values_by_number) + 1
                yield with_value(message, path, unused), with_value(message, path, 5000)


@pytest.mark.parametrize(("name", "options"), TABLES)
def test_an_unknown_value_can_be_printed_and_marks_no_feature(name, options):
    game, turns = games.get(name), lab.turns(name, count=600, seed=1, options=options)
    views = list(newer_forms(turn.view for turn in turns))
    assert views
    for near, far in views:
        assert str(near) == str(far)
        assert game.encode(near) == game.encode(far)
        if name in AIDS:
            assert AIDS[name](near) == AIDS[name](far)
    for near, far in newer_forms(event for turn in turns for event in turn.events):
        assert str(near) == str(far)
