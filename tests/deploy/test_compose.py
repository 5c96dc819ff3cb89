"""The Compose file's fit with the server and with the files that it mounts."""

import re
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from sixgun_server.app.tls import server_credentials
from sixgun_server.config.file import load_config
from sixgun_server.errors import CannotStart
from tests.deploy.files import DEPLOY, image_settings, read_yaml
from tests.deploy.running import eventually, get, serving
from tests.server.postgres import running_postgres

COMPOSE = read_yaml("compose/compose.yaml")
SERVICES = COMPOSE["services"]


def mounts(service):
    """From a path in the container to a volume's name, or to a path from the Compose file."""
    return {each.split(":")[1]: each.split(":")[0] for each in SERVICES[service]["volumes"]}


@pytest.fixture
def config(monkeypatch):
    for name, value in (image_settings() | SERVICES["sixgun"]["environment"]).items():
        monkeypatch.setenv(name, value)
    file = mounts("sixgun")[SERVICES["sixgun"]["environment"]["SIXGUN_CONFIG"]]
    monkeypatch.setenv("SIXGUN_CONFIG", str(DEPLOY / "compose" / file))
    return load_config(None)


def test_the_server_takes_its_settings(config):
    assert server_credentials(config) is None
    assert mounts("sixgun")[str(config.data)] in COMPOSE["volumes"]
    published = [int(each.split(":")[2]) for each in SERVICES["sixgun"]["ports"]]
    assert published == [config.port, config.http_port]


@pytest.mark.slow
def test_the_server_starts_with_a_password_that_a_url_could_not_hold(config, tmp_path):
    password = "p@ss/w%rd#"
    with running_postgres() as postgres:
        postgres.sql("CREATE DATABASE sixgun")
        postgres.sql(f"ALTER ROLE sixgun PASSWORD '{password}'")
        url = config.database.replace("@postgres/", f"@127.0.0.1:{postgres.port}/")
        assert url != config.database
        with serving(tmp_path / "data", SIXGUN_DATABASE=url, PGPASSWORD=password) as site:
            eventually(lambda: get(site, "/readyz") == (200, "ready\n"))


def test_the_services_find_each_other(config):
    database = urlsplit(config.database)
    postgres = SERVICES[database.hostname]
    assert database.username == database.path[1:] == postgres["environment"]["POSTGRES_USER"]
    password = SERVICES["sixgun"]["environment"]["PGPASSWORD"]
    assert password == postgres["environment"]["POSTGRES_PASSWORD"]
    assert set(postgres["networks"]) < set(SERVICES["sixgun"]["networks"])

    scraping = read_yaml("prometheus/prometheus.yml")
    [job] = scraping["scrape_configs"]
    assert job["static_configs"] == [{"targets": [f"sixgun:{config.http_port}"]}]

    [source] = read_yaml("grafana/datasource.yml")["datasources"]
    url = urlsplit(source["url"])
    assert SERVICES[url.hostname]["ports"][0].endswith(f":{url.port}")
    assert source["jsonData"]["timeInterval"] == scraping["global"]["scrape_interval"]


def test_grafana_opens_on_the_provisioned_dashboard():
    home = SERVICES["grafana"]["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]
    [provider] = read_yaml("grafana/provider.yml")["providers"]
    assert Path(home).parent == Path(provider["options"]["path"])
    assert mounts("grafana")[home] == "../grafana/dashboard.json"


@pytest.mark.parametrize("service", SERVICES)
def test_what_is_mounted_exists(service):
    for source in mounts(service).values():
        assert source in COMPOSE["volumes"] or (DEPLOY / "compose" / source).exists()


def test_ports_are_published_on_loopback_alone():
    hosts = {port.split(":")[0] for each in SERVICES.values() for port in each.get("ports", [])}
    assert hosts == {"127.0.0.1"}


def test_no_password_has_a_default():
    passwords = [
        value
        for service in SERVICES.values()
        for name, value in service.get("environment", {}).items()
        if "PASSWORD" in name
    ]
    assert len(passwords) == 3
    assert all(re.fullmatch(r"\$\{\w+:\?[^}]+}", value) for value in passwords)


def test_the_image_alone_refuses_to_serve_in_the_clear(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name, value in image_settings().items():
        monkeypatch.setenv(name, value)
    with pytest.raises(CannotStart, match="without TLS"):
        server_credentials(load_config(None))
