import pytest


@pytest.fixture
def database_url(migrated_postgres_url):
    return migrated_postgres_url
