"""The sandboxes of submitted bots, from the queue for slots to the worker's report."""
