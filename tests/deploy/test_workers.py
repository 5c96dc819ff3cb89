"""The worker's files for systemd, Compose and Kubernetes, and their fit with its command."""

import re
import sys
from importlib.metadata import version
from pathlib import Path

import kubernetes_validate
import pytest
import typer

from sixgun.sandbox.limits import DEFAULT_LIMITS
from sixgun_server.cli import worker
from tests.deploy.files import DEPLOY, output_of, program, read_yaml

UNIT = (DEPLOY / "systemd/sixgun-worker.service").read_text()
DEPLOYMENT = read_yaml("kubernetes/workers/deployment.yaml")
[CONTAINER] = DEPLOYMENT["spec"]["template"]["spec"]["containers"]
SERVICE = read_yaml("compose/compose.yaml")["services"]["worker"]


def test_systemd_understands_every_line(tmp_path):
    unit = tmp_path / "sixgun-worker.service"
    unit.write_text(UNIT.replace("/opt/sixgun/bin", str(Path(sys.executable).parent)))
    output_of(program("systemd-analyze", "systemd"), "verify", "--recursive-errors=no", unit)


@pytest.mark.parametrize("release", ["1.33", version("kubernetes-validate")])
def test_the_deployment_fits_its_schema(release):
    kubernetes_validate.validate(DEPLOYMENT, release, strict=True)


@pytest.mark.parametrize("words", [CONTAINER["args"], SERVICE["command"]])
def test_the_worker_takes_its_arguments_and_names_the_server(words):
    assert words[0] == "worker"
    given = typer.main.get_command(worker.app).make_context("worker", words[1:]).params
    assert (given["server"], given["slots"]) == ("plain://sixgun:7600", 2)


def test_the_image_is_this_releases_and_has_bubblewrap():
    [image] = read_yaml("kubernetes/workers/kustomization.yaml")["images"]
    assert (image["name"], image["newTag"]) == (CONTAINER["image"], version("sixgun"))
    stage = f"FROM server AS {SERVICE['build']['target']}\n"
    assert re.search(r"install .*bubblewrap", (DEPLOY / "Dockerfile").read_text().split(stage)[1])


def test_the_worker_cannot_reach_the_database_or_the_data_folder():
    assert SERVICE["networks"] == ["workers"] and SERVICE["volumes"] == ["worker:/tmp"]


def test_builds_in_every_slot_stay_under_the_limit_that_would_end_the_whole_pod():
    resources, slots = CONTAINER["resources"], int(CONTAINER["args"][-1])
    assert resources["requests"]["memory"] == resources["limits"]["memory"]
    limit_mb = int(resources["limits"]["memory"].removesuffix("Gi")) << 10
    assert limit_mb >= 1.25 * slots * DEFAULT_LIMITS.build_memory_mb + 1024
