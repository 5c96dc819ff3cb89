"""The gRPC adapter: each servicer parses a request, calls a service and builds the response."""
