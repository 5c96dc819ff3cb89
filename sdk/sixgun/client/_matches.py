from sixgun.client._connection import Connection


class MatchCalls(Connection):
    pass
