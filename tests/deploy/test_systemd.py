import re
import sys
from pathlib import Path

import pytest

from sixgun_server.config.file import load_config
from tests.deploy.files import DEPLOY, output_of, program

UNIT = (DEPLOY / "systemd/sixgun.service").read_text()
CONFIG = DEPLOY / "systemd/sixgun.toml"


@pytest.fixture
def analyze(tmp_path):
    """systemd-analyze on the unit, with the command that is installed here."""
    binary, unit = program("systemd-analyze", "systemd"), tmp_path / "sixgun.service"
    unit.write_text(UNIT.replace("/opt/sixgun/bin", str(Path(sys.executable).parent)))
    return lambda *words: output_of(binary, *words, unit)


def test_systemd_understands_every_line(analyze):
    # Without this flag, an unknown key is only a warning.
    analyze("verify", "--recursive-errors=no")


def test_the_unit_is_confined(analyze):
    assert "OK" in analyze("security", "--offline=true", "--threshold=20").splitlines()[-1]


def test_the_data_is_where_the_unit_may_write():
    [state] = re.findall(r"^StateDirectory=(.+)", UNIT, re.MULTILINE)
    config = load_config(CONFIG)
    assert (config.data, config.host) == (Path("/var/lib", state), "127.0.0.1")


def test_the_commented_lines_turn_on_tls(tmp_path):
    file = tmp_path / "sixgun.toml"
    file.write_text(re.sub(r"^# (?=[\w.]+ = )", "", CONFIG.read_text(), flags=re.MULTILINE))
    config = load_config(file)
    assert (config.host, config.tls.key) == ("0.0.0.0", tmp_path / "privkey.pem")
