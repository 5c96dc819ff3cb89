"""What Kustomize builds: its schemas, and its fit with the server and the image."""

import os
import re
import socket
from importlib.metadata import version
from itertools import product

import kubernetes_validate
import pytest
import yaml

from sixgun_server.app.tls import server_credentials
from sixgun_server.config.file import load_config
from sixgun_server.errors import CannotStart
from tests.deploy.files import DEPLOY, image_settings, output_of, program, read_yaml
from tests.deploy.running import eventually, get, serving
from tests.server.postgres import running_postgres

OLDEST, NEWEST = "1.31", version("kubernetes-validate")
FROM_THE_CLUSTER = {"SIXGUN_DATABASE": "postgresql://db/sixgun", "status.podIP": "127.0.0.1"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    kubectl = program("kubectl", "kubernetes-client")
    # Some builds of kubectl first ask a cluster for its version. This one refuses at once.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        cluster = {"server": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        nowhere = {
            "clusters": [{"name": "none", "cluster": cluster}],
            "contexts": [{"name": "none", "context": {"cluster": "none"}}],
            "current-context": "none",
        }
        file = tmp_path_factory.mktemp("kubectl") / "config"
        file.write_text(yaml.safe_dump(nowhere))
        env = os.environ | {"KUBECONFIG": str(file)}
        text = output_of(kubectl, "kustomize", DEPLOY / "kubernetes", env=env)
    return list(yaml.safe_load_all(text))


def of_kind(built, kind):
    return [each for each in built if each["kind"] == kind]


@pytest.fixture
def pod(built):
    [deployment] = of_kind(built, "Deployment")
    return deployment["spec"]["template"]


@pytest.fixture
def container(pod):
    [only] = pod["spec"]["containers"]
    return only


@pytest.fixture
def config(built, pod, container, tmp_path, monkeypatch):
    """What the server would read in a pod."""
    [files] = of_kind(built, "ConfigMap")
    [volume] = [each for each in pod["spec"]["volumes"] if "configMap" in each]
    assert volume["configMap"]["name"] == files["metadata"]["name"]
    [mount] = [each for each in container["volumeMounts"] if each["name"] == volume["name"]]
    for name, text in files["data"].items():
        (tmp_path / name).write_text(text)
    for name, value in image_settings().items():
        monkeypatch.setenv(name, value)
    for variable in container["env"]:
        source = variable.get("valueFrom", {}).get("fieldRef", {}).get("fieldPath")
        value = variable.get("value") or FROM_THE_CLUSTER[source or variable["name"]]
        monkeypatch.setenv(variable["name"], value.replace(mount["mountPath"], str(tmp_path)))
    return load_config(None)


@pytest.mark.parametrize("release", [OLDEST, NEWEST])
def test_every_manifest_fits_its_schema(built, release):
    assert len(built) == 6
    for manifest in built:
        kubernetes_validate.validate(manifest, release, strict=True)


def test_the_schema_check_catches_a_misspelt_key(built):
    [budget] = of_kind(built, "PodDisruptionBudget")
    with pytest.raises(kubernetes_validate.ValidationError, match="maxUnavailible"):
        kubernetes_validate.validate(budget | {"spec": {"maxUnavailible": 1}}, OLDEST, strict=True)


def test_the_server_takes_the_pods_settings(config, pod, container):
    assert server_credentials(config) is None
    assert config.cluster.address == FROM_THE_CLUSTER["status.podIP"]
    ports = {each["name"]: each["containerPort"] for each in container["ports"]}
    assert ports == {"grpc": config.port, "http": config.http_port, "cluster": config.cluster.port}
    writable = {each["name"] for each in pod["spec"]["volumes"] if "emptyDir" in each}
    mounts = {each["mountPath"]: each["name"] for each in container["volumeMounts"]}
    assert mounts[str(config.data)] in writable


@pytest.mark.slow
def test_two_pods_pass_their_probes_and_only_readiness_needs_the_database(
    config, container, tmp_path
):
    def probes(site):
        kinds = ("startupProbe", "livenessProbe", "readinessProbe")
        return [get(site, container[kind]["httpGet"]["path"])[0] for kind in kinds]

    def hosted(site):
        metrics = get(site, "/metrics")[1]
        return re.findall(r'^sixgun_ladder_hosted{ladder="(\w+)"} 1', metrics, re.MULTILINE)

    with (
        running_postgres() as postgres,
        serving(tmp_path / "first", SIXGUN_DATABASE=postgres.url("postgres")) as first,
        serving(tmp_path / "second", SIXGUN_DATABASE=postgres.url("postgres")) as second,
    ):
        eventually(lambda: probes(first) == probes(second) == [200, 200, 200])
        eventually(lambda: sorted(hosted(first) + hosted(second)) == sorted(config.ladders))
        # A takeover may void a match at once, and an alert sees only a rise from a known 0.
        for site, ladder in product((first, second), config.ladders):
            assert f'_total{{ladder="{ladder}",outcome="void"}} 0.0' in get(site, "/metrics")[1]
        postgres.crash()
        eventually(lambda: probes(first) == probes(second) == [200, 200, 503])
        # What SixgunLadderUnowned counts on, to tell of a database that is away.
        eventually(lambda: hosted(first) == hosted(second) == [])
        postgres.start()
        eventually(lambda: probes(first) == probes(second) == [200, 200, 200])


def test_service_links_are_off_because_they_would_stop_the_server(config, pod, monkeypatch):
    assert pod["spec"]["enableServiceLinks"] is False
    monkeypatch.setenv("SIXGUN_PORT", "tcp://127.0.0.1:7600")
    with pytest.raises(CannotStart, match=r"^SIXGUN_PORT: "):
        load_config(None)


def test_every_selector_finds_the_pods(built, pod):
    selectors = [each["spec"]["selector"] for each in of_kind(built, "Service")]
    for kind, key in [
        ("Deployment", "selector"),
        ("PodDisruptionBudget", "selector"),
        ("NetworkPolicy", "podSelector"),
    ]:
        selectors += [each["spec"][key]["matchLabels"] for each in of_kind(built, kind)]
    assert selectors == [pod["metadata"]["labels"]] * 5


def test_only_nodes_reach_the_cluster_port(built, pod):
    served = {port["targetPort"] for s in of_kind(built, "Service") for port in s["spec"]["ports"]}
    [policy] = of_kind(built, "NetworkPolicy")
    callers = {
        p["port"]: rule.get("from") for rule in policy["spec"]["ingress"] for p in rule["ports"]
    }
    nodes = [{"podSelector": {"matchLabels": pod["metadata"]["labels"]}}]
    assert served == {"grpc", "http"}
    assert callers == {"grpc": None, "http": None, "cluster": nodes}


def test_prometheus_looks_up_the_headless_service(built, config):
    [headless] = [each for each in of_kind(built, "Service") if each["spec"].get("clusterIP")]
    [job] = read_yaml("prometheus/kubernetes.yml")["scrape_configs"]
    [lookup] = job["dns_sd_configs"]
    assert lookup["names"] == [f"{headless['metadata']['name']}.sixgun.svc.cluster.local"]
    assert (job["job_name"], lookup["port"]) == ("sixgun", config.http_port)


def test_the_pod_runs_this_release_as_the_images_user(pod, container):
    ids = pod["spec"]["securityContext"]
    assert f"\nUSER {ids['runAsUser']}:{ids['runAsGroup']}\n" in (DEPLOY / "Dockerfile").read_text()
    assert container["image"] == f"sixgun:{version('sixgun')}"
