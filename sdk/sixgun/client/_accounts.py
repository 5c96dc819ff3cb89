from sixgun.client._connection import Connection


class AccountCalls(Connection):
    pass
