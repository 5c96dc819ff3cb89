"""The messages and stubs generated from proto/sixgun/v1 by `make proto`."""
