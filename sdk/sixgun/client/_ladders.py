from sixgun.client._connection import Connection


class LadderCalls(Connection):
    pass
