"""The calls of LadderService."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from sixgun import games
from sixgun.client._queries.connection import Connection
from sixgun.engine import unwrap, wrap
from sixgun.errors import BadSetup
from sixgun.match import parse_clock
from sixgun.v1 import ladder_service_pb2 as pb
from sixgun.v1.game_pb2 import GameOptions
from sixgun.v1.ladder_service_pb2_grpc import LadderServiceStub
from sixgun.v1.match_pb2 import Challenge, MatchSummary


class LadderCalls(Connection):
    @cached_property
    def _ladders(self) -> LadderServiceStub:
        return LadderServiceStub(self._channel)

    def ladders(self) -> list[pb.Ladder]:
        return list(self._call(self._ladders.ListLadders, pb.ListLaddersRequest()).ladders)

    def ladder(self, name: str) -> pb.Ladder:
        return self._call(self._ladders.GetLadder, pb.GetLadderRequest(ladder=name)).ladder

    def leaderboard(self, ladder: str) -> pb.Leaderboard:
        request = pb.GetLeaderboardRequest(ladder=ladder)
        return self._call(self._ladders.GetLeaderboard, request).leaderboard

    def bot_standing(self, ladder: str, bot: str) -> pb.BotStanding:
        """Return a bot's rank, and each version's rating and faults."""
        return self._call(self._ladders.GetBot, pb.GetBotRequest(ladder=ladder, bot=bot)).bot

    def head_to_head(self, ladder: str, bot: str, *, version: str = "") -> list[pb.HeadToHead]:
        """Return a bot's record against each bot that it has met, in one version or in all."""
        request = pb.GetHeadToHeadRequest(ladder=ladder, bot=bot, version=version)
        return list(self._call(self._ladders.GetHeadToHead, request).records)

    def rating_history(self, ladder: str, bot: str) -> list[pb.RatingPoint]:
        request = pb.GetRatingHistoryRequest(ladder=ladder, bot=bot)
        return list(self._call(self._ladders.GetRatingHistory, request).points)

    def challenge(
        self,
        ladder: str,
        bots: Sequence[str],
        *,
        matches: int = 1,
        options: Mapping[str, object] | None = None,
        clock: str | None = None,
    ) -> Iterator[MatchSummary]:
        """Play unrated matches among connected bots, one of them yours, and yield each as it ends.

        `options` are changes to the ladder's own. Nothing is played until you iterate, and
        closing the iterator cancels the matches that have not started.
        """
        if not 0 < matches < 1 << 32:
            raise BadSetup(f"a challenge cannot have {matches} matches")
        challenge = Challenge(ladder=ladder, bots=bots, matches=matches)
        if clock is not None:
            challenge.time_control.CopyFrom(parse_clock(clock))
        if options:
            host = self.ladder(ladder)
            game = games.get(host.game)
            changed = game.options({**game.option_words(unwrap(game, host.options)), **options})
            challenge.options.CopyFrom(wrap(GameOptions, game, changed))
        request = pb.PlayChallengeRequest(challenge=challenge)
        for update in self._stream(self._ladders.PlayChallenge, request):
            if update.match.HasField("result"):
                yield update.match
