"""The test server's process. It ends with its standard input, so that no test leaves it behind."""

import json
import os
import sys
import threading

from sixgun.errors import SixgunError
from sixgun_server.app.node import Node
from sixgun_server.app.process import run_node
from sixgun_server.config.file import load_config
from sixgun_server.logging_setup import configure_logging


async def _serve(node: Node) -> None:
    told = {
        "ports": {"port": node.port, "http_port": node.http_port},
        "address": node.address,
        "local_address": f"127.0.0.1:{node.local_port}",
        "http_url": node.site_url,
        "admin_token": node.auth.admin_token(),
    }
    print(json.dumps(told), flush=True)
    await node.stopping.wait()


def _end_with_the_test() -> None:
    while os.read(0, 1):
        pass
    os._exit(0)


if __name__ == "__main__":
    settings = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_the_test, daemon=True).start()
    # The environment may hold a real server's settings, such as its database.
    for name in [name for name in os.environ if name.startswith("SIXGUN_")]:
        del os.environ[name]
    configure_logging()
    try:
        run_node(load_config(None, defaults=settings), _serve)
    except SixgunError as error:
        print(json.dumps({"error": str(error)}), flush=True)
        sys.exit(1)
