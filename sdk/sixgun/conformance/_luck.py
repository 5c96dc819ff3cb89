"""Checks that a match follows from its streams and its moves alone, so that logs verify."""

import os
import random
import subprocess
import sys
from typing import Any

from sixgun import games
from sixgun.conformance._matches import Failure, Move, Setup, expect
from sixgun.engine import FORMAT_VERSION, Referee, ending_for, frame, wrap
from sixgun.errors import IllegalAction
from sixgun.games.chance import NONCE_BYTES, SECRET_BYTES, commitment
from sixgun.games.story import Story
from sixgun.match import parse_log
from sixgun.v1.game_pb2 import GameOptions
from sixgun.v1.log_pb2 import Header, LogRecord, Player

_ADVICE = "Take all luck from `chance.stream(label)`, and keep no state between matches."

_VERIFY = """\
import sys
from sixgun.match import parse_log
for line in sys.stdin:
    parse_log(bytes.fromhex(line)).verify()
"""


def repeats(setup: Setup) -> None:
    for seed in range(max(2, setup.effort // 10)):
        before = random.getstate()
        moves = setup.random_moves(seed)
        expect(random.getstate() == before, f"the rules use the global `random` module. {_ADVICE}")
        story: Story[Any] = Story()
        again: Story[Any] = Story()
        first = _course(setup, seed, moves, story)
        same = first == _course(setup, seed, moves, again) and _told(story) == _told(again)
        expect(same and first, f"the same luck and moves give another match. {_ADVICE}")
        silent = _course(setup, seed, moves, None)
        expect(first == silent, "a match goes differently when it has no story")


def _course(setup: Setup, seed: int, moves: list[Move], story: Story[Any] | None) -> list[object]:
    """Return some positions of a match, or none if one of its moves is refused."""
    state = setup.start(seed, story)
    course = [setup.all_shown(state)]
    try:
        for number, move in enumerate(moves):
            state.play(*move)
            if number % 10 == 0:
                course.append(setup.all_shown(state))
    except IllegalAction:
        return []
    return [*course, setup.all_shown(state)]


def _told(story: Story[Any]) -> list[object]:
    return [(event.encoded_public, event.encoded_private) for event in story.events]


def logs(setup: Setup) -> None:
    written = [_random_log(setup, seed) for seed in range(max(1, setup.effort // 20))]
    for log in written:
        parse_log(log).verify()
    is_installed = setup.game.name in games.NAMES and games.get(setup.game.name) is setup.game
    if not is_installed or setup.seats != setup.game.seats[-1] or setup.options:
        return
    other = subprocess.run(
        [sys.executable, "-P", "-c", _VERIFY],
        input="\n".join(log.hex() for log in written),
        env=os.environ | {"PYTHONHASHSEED": "random"},
        capture_output=True,
        text=True,
    )
    if other.returncode:
        cause = other.stderr.strip().rpartition("\n")[2]
        raise Failure(
            f"another process does not replay a log alike ({cause}). "
            "The order of a set of strings differs between processes: sort it."
        )


def _random_log(setup: Setup, seed: int) -> bytes:
    game, rng = setup.game, random.Random(seed)
    secret = rng.randbytes(SECRET_BYTES)
    header = Header(
        format_version=FORMAT_VERSION,
        game=game.name,
        rules_version=game.rules_version,
        options=wrap(GameOptions, game, game.options(setup.options)),
        players=[Player()] * setup.seats,
        commitment=commitment(secret),
        nonces=[bytes(NONCE_BYTES)] * setup.seats,
    )
    referee = Referee(header, secret)
    log = bytearray(frame([LogRecord(header=header)]) + referee.begin().logged)
    while referee.result is None:
        seat = rng.choice(list(referee.turns))
        log += referee.play(seat, rng.choice(referee.state.legal(seat))).logged
    return bytes(log) + frame([LogRecord(ending=ending_for(log, referee.result, secret))])
