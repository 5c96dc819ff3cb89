from sixgun.client._connection import Connection


class TournamentCalls(Connection):
    pass
