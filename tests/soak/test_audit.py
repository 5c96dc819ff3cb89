"""The audit fails when it should."""

import asyncio
from contextlib import ExitStack
from random import Random
from types import SimpleNamespace

import pytest

from sixgun.client import Client
from sixgun.v1.play_service_pb2 import ServerMessage
from sixgun_server import testing
from tests.soak.audit import Disagreement, audit_outages
from tests.soak.outages.player import Player


@pytest.fixture
def play():
    """Plays one match between two of the soak's bots. Gives them, and a way to audit it."""

    async def one_match(clock, thinking_s):
        ladders = {"main": {"game": "gunslingers", "house_bots": [], "clock": clock}}
        server = stack.enter_context(testing.server(ladders=ladders))
        client = stack.enter_context(Client(server.address, token=server.admin_token))
        there = SimpleNamespace(address=server.address, ca=None)
        players = [
            Player(name, server.add_bot(name), Random(1), thinking_s) for name in ("a1", "b1")
        ]
        await asyncio.gather(*(player.play(there, "main", matches=1) for player in players))
        return players, lambda: audit_outages(client, ladders, players)

    with ExitStack() as stack:
        yield one_match


@pytest.mark.slow
async def test_the_audit_finds_what_a_server_lost_or_made_up(play):
    (player, _), audit = await play("60+60", (0, 0))
    assert audit()["matches"] == 1
    heard = list(player.heard)
    turn = next(each.turn for each in heard if each.HasField("turn"))

    def told_first(**changes):
        message = ServerMessage(turn=turn)
        message.MergeFrom(ServerMessage(turn=changes))
        return [message, *heard]

    for complaint, player.heard in [
        ("no such match is in the archive", told_first(match_id="lost")),
        ("disagrees with the log", told_first(turn_id=10_000)),
        ("disagrees with the log", told_first(legal_ids=[0])),
        ("never heard the end", heard[:-1]),
    ]:
        with pytest.raises(Disagreement, match=complaint):
            audit()
    player.heard = heard
    player.sent[turn.match_id, turn.turn_id].clear()
    with pytest.raises(Disagreement, match="never sent"):
        audit()


@pytest.mark.slow
async def test_the_audit_finds_a_forfeit(play):
    _, audit = await play("0.1+0.1", (2, 2))
    with pytest.raises(Disagreement, match="forfeited on time"):
        audit()
