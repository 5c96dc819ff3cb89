"""All the queries, on one connection."""

from sixgun.client._queries.accounts import AccountCalls
from sixgun.client._queries.ladders import LadderCalls
from sixgun.client._queries.matches import MatchCalls
from sixgun.client._queries.submissions import SubmissionCalls
from sixgun.client._queries.tournaments import TournamentCalls


class Client(MatchCalls, SubmissionCalls, LadderCalls, TournamentCalls, AccountCalls):
    """Typed, blocking calls to a server. Use it in a `with`, or `close` it.

    `server`, `token` and `ca` default to SIXGUN_SERVER, SIXGUN_TOKEN and SIXGUN_CA, and then to the
    saved login; `token=""` sends none. Given several addresses between commas, it uses the first
    to answer. A failed call raises ServerError.
    """
