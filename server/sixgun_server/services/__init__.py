"""What the server does for its callers, in plain arguments. `rpc` and `web` are its adapters."""
