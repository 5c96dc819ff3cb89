"""The checks that need no running server."""

import json
import re
import subprocess

from tests.manual import shown_names
from tests.needs import missing
from tests.release.installs import CURRENT, PROGRAMS, ROOT


def test_the_protocol_is_not_broken(release):
    buf = ROOT / ".venv-generator/bin/buf"
    if not buf.exists():
        missing("buf, with `make proto-check`,")
    command = [buf, "breaking", "--against", release.source]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_documented_names_parameters_commands_flags_and_action_ids_are_kept(release):
    old = json.loads(release.run("names.py", *shown_names(release.source)))
    new = json.loads(CURRENT.run("names.py"))
    assert {"sixgun.lab.play(seed=)", "sixgun-server admin ban --bot VALUE"} < {*old["offers"]}
    lost = sorted({*old["offers"]} - {*new["offers"]})
    lost += [
        f"{name} now requires {demand}"
        for name, before in old["demands"].items()
        for demand in new["demands"].get(name, [])
        if demand not in before
    ]
    assert not lost, "\n".join(lost)


def test_every_configuration_key_is_accepted(release, tmp_path):
    file = tmp_path / "sixgun.toml"
    release.run("sixgun-server", "init", file)
    text, keys = re.subn(r"^#(?=\S)", "", file.read_text(), flags=re.MULTILINE)
    assert keys > 40
    file.write_text(text)
    pem = "req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem -subj /CN=test"
    subprocess.run(["openssl", *pem.split()], cwd=tmp_path, check=True, capture_output=True)
    CURRENT.run("sixgun-server", "check", "--config", file)


def test_seeded_local_matches_give_the_same_bytes(release):
    old, new = (json.loads(each.run("local_logs.py", cwd=PROGRAMS)) for each in (release, CURRENT))
    assert len(set(old.values())) > 150
    assert [match for match in old if old[match] != new[match]] == []
