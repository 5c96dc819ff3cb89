"""The test server's process."""

import json
import os
import sys

from sixgun.errors import SixgunError
from sixgun_server.app.node import Node
from sixgun_server.app.process import run_node
from sixgun_server.children import Parent
from sixgun_server.config.file import load_config
from sixgun_server.logging_setup import configure_logging


def serve(parent: Parent, settings: str) -> None:
    """Run a node. Report its addresses once it listens, or else why it cannot start."""

    async def report_and_wait(node: Node) -> None:
        parent.report(
            {
                "ports": {"port": node.port, "http_port": node.http_port},
                "address": node.address,
                "local_address": f"127.0.0.1:{node.local_port}",
                "http_url": node.site_url,
                "admin_token": node.auth.admin_token(),
            }
        )
        await node.stopping.wait()

    # The environment may hold a real server's settings, such as its database.
    for name in [name for name in os.environ if name.startswith("SIXGUN_")]:
        del os.environ[name]
    configure_logging()
    try:
        run_node(load_config(None, defaults=json.loads(settings)), report_and_wait)
    except SixgunError as error:
        parent.report({"error": str(error)})
        sys.exit(1)
