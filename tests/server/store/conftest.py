import pytest


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """These tests are about SQL, so `make test` runs them on both databases."""
    return request.getfixturevalue("migrated_postgres_url") if request.param == "postgres" else None
