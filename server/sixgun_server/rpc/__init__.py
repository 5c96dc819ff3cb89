"""Thin gRPC servicers: who is calling, limits, errors and paging."""
