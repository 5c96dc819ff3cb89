"""The files under deploy/, and the programs that check them."""

import re
import shutil
import subprocess
from pathlib import Path

import yaml

from tests import needs

CHECKOUT = Path(__file__).parents[2]
DEPLOY = CHECKOUT / "deploy"


def read_yaml(name):
    return yaml.safe_load((DEPLOY / name).read_text())


def alert_rules():
    groups = read_yaml("prometheus/alerts.yml")["groups"]
    return {rule["alert"]: rule for group in groups for rule in group["rules"]}


def image_settings():
    return dict(re.findall(r"(SIXGUN_\w+)=(\S+)", (DEPLOY / "Dockerfile").read_text()))


def program(name, package):
    return shutil.which(name) or needs.missing(package)


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
