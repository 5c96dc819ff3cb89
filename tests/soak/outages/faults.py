"""The kinds of fault. Each is a context manager that blocks, and mends what it broke."""

import os
import signal
from collections.abc import Callable
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple


class Fault(NamedTuple):
    kind: str
    target: str
    """The process or link that it takes. Faults that overlap have different targets."""
    lasting: Callable


def faults(deployment, node):
    """One of each kind that the deployment can have. Those that need a node take this one."""
    cut, postgres = deployment.network.partitioned, deployment.postgres
    found = [
        Fault("node frozen", node, lambda: _frozen(deployment.nodes[node].pid)),
        Fault("node killed", node, partial(_node_killed, deployment, node)),
        Fault("nginx stopped", "nginx", partial(_nginx_stopped, deployment)),
        Fault("nginx frozen", "nginx", lambda: _frozen(deployment.nginx.pid)),
        Fault("bots cut from nginx", "bots", partial(cut, "bots", ["nginx"])),
        Fault("node cut from nginx", node, partial(cut, node, ["nginx"])),
    ]
    if postgres:
        peers = [other for other in deployment.nodes if other != node]
        found += [
            Fault("node cut from node", node, partial(cut, node, peers)),
            Fault("node cut from database", node, partial(cut, node, ["database"])),
            Fault("node cut from all", node, partial(cut, node, ["nginx", "database", *peers])),
            Fault("database crashed", "database", partial(_database_crashed, deployment)),
        ]
    return found


def can_overlap(first, second):
    """A node refuses to start without its database, and the soak has no supervisor to retry."""
    kinds = {first.kind, second.kind}
    return first.target != second.target and kinds != {"node killed", "database crashed"}


@contextmanager
def _frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    yield
    os.kill(pid, signal.SIGCONT)


@contextmanager
def _node_killed(deployment, name):
    deployment.nodes[name].kill()
    yield
    deployment.start_node(name)


@contextmanager
def _nginx_stopped(deployment):
    deployment.nginx.terminate()
    deployment.nginx.wait()
    yield
    deployment.start_nginx()


@contextmanager
def _database_crashed(deployment):
    deployment.postgres.crash()
    yield
    deployment.start_postgres()
