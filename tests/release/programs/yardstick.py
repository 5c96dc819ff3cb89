"""A bot that plays at random, and notes a checksum of what a trained model would be given."""

import zlib
from array import array

from sixgun import games


class Yardstick(games.Bot):
    def act(self, turn):
        observation = array("f", turn.match.game.encode(turn.view))
        turn.note(f"{zlib.crc32(observation)} {zlib.crc32(array('q', turn.moves))}")
        return turn.rng.choice(turn.legal)
