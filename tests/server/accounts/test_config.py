import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from sixgun_server.config import Config, LadderConfig, Limits, Site, Tls
from sixgun_server.config.file import load_config
from sixgun_server.config.template import template
from sixgun_server.errors import CannotStart

pytestmark = pytest.mark.quick

DOCS = Path(__file__).parents[3] / "docs"
CLUB = """\
# Café ladder
port = 7001

[ladders.club-night]
game = "gunslingers"
seats = 4
clock = "2+60"
closes = 2030-06-01T20:00:00+02:00

[limits]
page_size = 50
"""


@pytest.fixture
def load(tmp_path):
    def load(text, **flags):
        path = tmp_path / "club.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(path, **flags)

    return load


def test_a_file_declares_the_ladders(load):
    config = load(CLUB)
    ladder = config.ladders["club-night"]
    assert (config.port, config.limits.page_size, len(config.ladders)) == (7001, 50, 1)
    assert (ladder.seats, ladder.time_control.bank_ms) == (4, 60_000)
    assert ladder.closes == datetime(2030, 6, 1, 18, tzinfo=UTC)


def test_a_file_from_a_windows_editor_means_the_same(load):
    assert load(CLUB.replace("\n", "\r\n").encode("utf-8-sig")) == load(CLUB)


def test_utf_16_is_named_as_the_cause(load):
    with pytest.raises(CannotStart, match="save it as UTF-8"):
        load(CLUB.encode("utf-16"))


def test_flags_beat_the_environment_which_beats_the_file(load, monkeypatch):
    monkeypatch.setenv("SIXGUN_PORT", "7002")
    monkeypatch.setenv("SIXGUN_LADDERS__CLUB_NIGHT__CLOCK", "3+0")
    monkeypatch.setenv("SIXGUN_LADDERS__CLUB_NIGHT__HOUSE_BOTS", "heuristic, random")
    monkeypatch.setenv("SIXGUN_LIMITS__SPECTATORS", "7")
    config = load(CLUB, port=None)
    ladder = config.ladders["club-night"]
    assert (config.port, config.limits.spectators, config.limits.page_size) == (7002, 7, 50)
    assert (ladder.clock, ladder.seats, ladder.house_bots) == ("3+0", 4, ["heuristic", "random"])
    assert load(CLUB, port=0).port == 0


def test_the_environment_can_change_one_default_ladder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SIXGUN_LADDERS__OUTLAWS__SEATS", "3")
    ladders = load_config(None).ladders
    assert (ladders["outlaws"].seats, ladders["gunslingers"].seats) == (3, 2)


def test_defaults_lie_under_the_file_whose_ladders_replace_theirs(load):
    defaults = {"port": 1, "http_port": 2, "ladders": {"demo": LadderConfig(game="outlaws")}}
    config = load(CLUB, defaults=defaults)
    assert (config.port, config.http_port, [*config.ladders]) == (7001, 2, ["club-night"])
    assert [*load("", defaults=defaults).ladders] == ["demo"]


def test_with_no_path_the_usual_files_are_read(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert load_config(None) == Config()
    Path("sixgun.toml").write_text("port = 1")
    Path("other.toml").write_text("port = 2")
    assert load_config(None).port == 1
    assert load_config(None, defaults={}).port == 7600
    monkeypatch.setenv("SIXGUN_CONFIG", "other.toml")
    assert load_config(None).port == 2


@pytest.mark.parametrize(
    "name", ["TOKEN", "SERVER", "CA", "LOGINS", "ADMIN_TOKEN", "TEST_DATABASE", "SERVICE_HOST"]
)
def test_other_programs_variables_are_no_mistake(load, monkeypatch, name):
    clean = load(CLUB)
    monkeypatch.setenv(f"SIXGUN_{name}", "anything")
    assert load(CLUB) == clean


@pytest.mark.parametrize(
    ("name", "value", "complaint"),
    [
        ("SIXGUN_PROT", "1", "prot: unknown key; did you mean port?"),
        ("SIXGUN_PORT", "tcp://10.0.0.1:7600", "port: should be a valid integer"),
        ("SIXGUN_LIMITS__PAGESIZE", "1", "limits.pagesize: unknown key; did you mean page_size?"),
        ("SIXGUN_TLS_KEY", "k.pem", "tls_key: unknown key"),
        ("SIXGUN_LIMIT__PAGE_SIZE", "1", "limit: unknown key; did you mean limits?"),
        ("SIXGUN_LADDERS__CLUB_NIGHT__OPTIONS__X", "1", "ladders.club-night.options: gunslingers"),
    ],
)
def test_a_mistake_in_the_environment_names_its_variable(load, monkeypatch, name, value, complaint):
    monkeypatch.setenv(name, value)
    with pytest.raises(CannotStart, match=re.escape(f"{name}: {complaint}")):
        load(CLUB)


def test_paths_are_relative_to_the_file(load, tmp_path):
    assert load("").data == tmp_path / "sixgun-data"
    config = load('data="d"\ndatabase="sqlite:///x.db"\n[tls]\ncertificate="c"\nkey="/etc/k"')
    assert (config.data, config.database) == (tmp_path / "d", f"sqlite:///{tmp_path}/x.db")
    assert config.tls == Tls(certificate=tmp_path / "c", key=Path("/etc/k"))
    assert load('data = "my\u00a0data"').data == tmp_path / "my\u00a0data"
    assert load('data = "d"', data=Path("here")).data == Path("here")


LADDER = '[ladders.a]\ngame = "gunslingers"\n'


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("prot = 1", "prot: unknown key; did you mean port?"),
        ("http-port = 1", "did you mean http_port?"),
        ("port = 70000", "port: should be less than or equal to 65535"),
        ("port = true", "port: should be a number"),
        ("port = 1\nport = 2", "not valid TOML: Cannot overwrite a value (at"),
        ('key = "k"', "key: this key belongs under [tls]"),
        ("seats = 3", "seats: this key belongs under [ladders.NAME]"),
        ("limits = 3", "limits: should be a table"),
        ("[limits]\nport = 1", "limits.port: this key belongs at the top"),
        ("[limits]\npage_size = 0", "limits.page_size: should be greater than or equal to 1"),
        ("[limits]\nsuspension_minutes = nan", "limits.suspension_minutes: should be"),
        ('[tls]\nkey = "k"', "tls.certificate: this key is required"),
        ('data = "C:\\temp\\new"', "data: put a path with backslashes in 'single quotes'"),
        ('[ladder.a]\ngame = "outlaws"', "ladder: unknown key; did you mean ladders?"),
        ('[[ladders]]\ngame = "outlaws"', "ladders: should be a table"),
        ("[ladders]", "ladders: declare at least one"),
        ('[ladders.a]\ngaem = "outlaws"', "ladders.a.gaem: unknown key; did you mean game?"),
        ('[ladders.a]\ngame = "chess"', "ladders.a.game: unknown game 'chess'"),
        ('[ladders."a/b"]\ngame = "outlaws"', "ladders.a/b: a ladder's name is"),
        ('[ladders.Main]\ngame = "outlaws"', "ladders.Main: a ladder's name is in lower case"),
        ('[ladders.a]\ngame = "quickdraw"\nseats = 3', "a.seats: quickdraw takes 2 seats, not 3"),
        (LADDER + "options = {jokers = 9, x = 1}", "ladders.a.options: gunslingers has no option"),
        (LADDER + 'clock = "fast"', "ladders.a.clock: a clock is FREE+BANK"),
        (LADDER + "clock = 30", "ladders.a.clock: should be text in quotes"),
        (LADDER + 'house_bots = ["randon"]', "ladders.a.house_bots: unknown house bot 'randon'"),
        (LADDER + 'house_bots = "random"', "ladders.a.house_bots: should be a list"),
        ('site.sdk = "pip install sixgun"', "site.sdk: should be only what follows"),
        ('site.sdk = "$(date)"', "site.sdk: should be only what follows"),
        (LADDER + 'house_bots = ["random", "random"]', "'random' is listed twice"),
        (LADDER + "closes = 2030-06-01T18:00:00", "ladders.a.closes: should be a time with its"),
        (LADDER + "closes = 2030-06-01", "ladders.a.closes: should be a time with its"),
        (LADDER + "closes = 9999-12-31T23:59:59-05:00", "ladders.a.closes: should be less than"),
        ("port = 7680", "http_port: should differ from port"),
        (LADDER + "closes = 2030", "ladders.a.closes: should be a time with its"),
    ],
)
def test_a_mistake_is_one_line_with_its_file_key_and_reason(load, text, complaint):
    with pytest.raises(CannotStart, match=re.escape(complaint)) as refused:
        load(text)
    assert "club.toml" in str(refused.value) and "\n" not in str(refused.value)


def test_a_missing_file_is_a_mistake(tmp_path):
    with pytest.raises(CannotStart, match=r"cannot read .*absent.toml: No such file"):
        load_config(tmp_path / "absent.toml")


def test_the_template_says_what_the_defaults_are(load, tmp_path):
    default = Config(data=tmp_path / "sixgun-data")
    assert load(template()) == default
    spelt_out = load(re.sub(r"(?m)^#(?=\S)", "", template()))
    examples = {"database": True, "tls": True, "ladders": True, "site": {"address", "sdk"}}
    examples |= {"cluster": {"address"}, "sandbox": {"runtime"}}
    assert spelt_out.model_dump(exclude=examples) == default.model_dump(exclude=examples)
    for name, ladder in default.ladders.items():
        assert spelt_out.ladders[name].game_options == ladder.game_options
        others = {"options", "closes"}
        assert spelt_out.ladders[name].model_dump(exclude=others) == ladder.model_dump(
            exclude=others
        )


@pytest.mark.parametrize("section", [Config, LadderConfig, Site, Tls, Limits])
def test_every_key_is_in_the_template_and_the_manual(section):
    manual = (DOCS / ("limits.md" if section is Limits else "operating.md")).read_text("utf-8")
    for key, field in section.model_fields.items():
        assert re.search(rf"(?m)^#?\[?{key}\b", template()), key
        assert re.search(rf"`\[?(\w+\.)?{key}[`.\]]", manual), key
        if section is Limits:
            assert f"| `{key}` | {field.default:,} |" in manual
