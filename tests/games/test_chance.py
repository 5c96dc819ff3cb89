import hashlib
import hmac
import re
from collections import Counter
from itertools import count
from pathlib import Path
from random import Random

import pytest

from sixgun.games.chance import KeyedChance, RandomChance, commitment, turn_rng

pytestmark = pytest.mark.quick

SECRET, NONCES = bytes(range(32)), [b"\xaa" * 32, b"\xbb" * 32]
KEY = hmac.digest(SECRET, b"sixgun chance v1" + b"".join(NONCES), "sha256")
PAGE = Path(__file__).parents[2] / "docs" / "log-format.md"


def block(index):
    return hmac.digest(KEY, b"round 1\0" + index.to_bytes(8, "big"), "sha256")


class FromThePage:
    """The stream as docs/log-format.md defines it, sharing no code with the real one."""

    def __init__(self):
        self.words = (
            int(block(i)[at : at + 4].hex(), 16) for i in count() for at in range(0, 32, 4)
        )

    def below(self, n):
        return next(word for word in self.words if word < 2**32 - 2**32 % n) % n

    def shuffle(self, items):
        for last in reversed(range(1, len(items))):
            other = self.below(last + 1)
            items[last], items[other] = items[other], items[last]


def real():
    return KeyedChance(SECRET, NONCES).stream("round 1")


def vectors(stream):
    def draws(bound, times):
        fresh = stream()
        return " ".join(str(fresh.below(bound)) for _ in range(times))

    items = list(range(10))
    stream().shuffle(items)
    return {
        "commitment": hashlib.sha256(SECRET).hexdigest(),
        "key": KEY.hex(),
        "block 0": block(0).hex(),
        "block 1": block(1).hex(),
        "12 of `below(6)`": draws(6, 12),
        "4 of `below(2147483649)`, which rejects words": draws(2**31 + 1, 4),
        "`shuffle` of 0 to 9": " ".join(map(str, items)),
    }


def test_the_documented_vectors_hold():
    table = PAGE.read_text(encoding="utf-8").partition("## Test vectors")[2]
    documented = dict(re.findall(r"^\| (.+) \| `(.+)` \|$", table, re.MULTILINE))
    assert documented == vectors(FromThePage) == vectors(real)
    assert commitment(SECRET).hex() == documented["commitment"]


def test_the_secret_each_nonce_and_the_label_all_matter():
    streams = [
        real(),
        KeyedChance(bytes(32), NONCES).stream("round 1"),
        KeyedChance(SECRET, NONCES[::-1]).stream("round 1"),
        KeyedChance(SECRET, [NONCES[0], bytes(32)]).stream("round 1"),
        KeyedChance(SECRET, NONCES).stream("round 2"),
    ]
    assert len({stream.below(2**32) for stream in streams}) == len(streams)


def test_a_copy_of_a_stream_goes_on_alike_and_apart():
    stream = real()
    stream.below(6)
    twin = stream.copy()
    assert [twin.below(100) for _ in range(20)] == [stream.below(100) for _ in range(20)]


def test_every_order_is_as_likely():
    for stream in (real(), RandomChance(Random(0))):
        orders = Counter()
        for _ in range(6000):
            items = [0, 1, 2]
            stream.shuffle(items)
            orders[tuple(items)] += 1
        # The 99.9th percentile of chi-squared with five degrees of freedom.
        assert len(orders) == 6
        assert sum((seen - 1000) ** 2 / 1000 for seen in orders.values()) < 20.5


def test_a_turn_s_luck_comes_from_the_nonce_and_the_turn():
    seed = int(hmac.digest(NONCES[0], b"sixgun turn v112", "sha256").hex(), 16)
    assert turn_rng(NONCES[0], 12).random() == Random(seed).random()
