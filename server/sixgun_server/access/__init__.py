"""Authentication and rate limits, for every port."""
