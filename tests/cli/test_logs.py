import gzip
import re
import subprocess
import sys
from pathlib import Path

import pytest

from sixgun import games, lab
from sixgun._saving import save_log
from sixgun.cli._seats import seats_of
from sixgun.client._logins import Login, save_login
from sixgun.errors import BadSetup
from sixgun.lab._local.narration import account
from sixgun.lab._local.rerun import rerun
from sixgun.match import parse_clock, read_logs
from sixgun.v1.log_pb2 import Header
from tests.cli.local import refusal, sixgun
from tests.lab import bots
from tests.lab.bots import spec

pytestmark = pytest.mark.quick


def saved(folder, name="a.sglog", game="gunslingers", players=(bots.Noting,) * 2, seed=1):
    played = lab.play(game, players, seed=seed, on_fault=id)
    save_log(folder / name, played.log.data, played.log.header.match_id, played.notes)
    return played.log


def test_replay_shows_every_card_and_note_as_plain_text(tmp_path):
    saved(tmp_path)
    shown = sixgun(tmp_path, "replay", "a.sglog").stdout
    assert "(seat 1) is dealt 4♦ 4♠ J♥ Q♦ K♣" in shown
    assert "note: thought 1.1\\x1b[2J" in shown
    assert "\x1b" not in shown


def test_a_seats_replay_has_only_its_own_cards_choices_and_notes(tmp_path):
    saved(tmp_path)
    shown = sixgun(tmp_path, "replay", "a.sglog", "--seat", 0, "--views").stdout
    assert "(seat 0) is dealt 3♦ 9♠ 10♠ Q♠ A♠" in shown
    assert "thought 0.1" in shown
    assert not re.search(r"4♦ 4♠ J♥ Q♦ K♣|thought 1|> .*seat 1", shown)


@pytest.mark.parametrize("game", games.NAMES)
def test_a_seats_account_is_the_events_that_its_bot_was_given(game):
    given = []

    class Witness(bots.Steady):
        def act(self, turn):
            given.extend(turn.events)
            return super().act(turn)

        def on_end(self, result):
            given.extend(result.events)

    log = lab.play(game, ["random", Witness], seed=0).log
    lines = list(account(log, viewer=1))
    story = lines[lines.index("") + 1 : -4]
    told = [log.game.describe(event, ["random", "Witness"]) for event in given]
    assert [line[2:] for line in story if not line.startswith("> Witness")] == (
        "\n".join(filter(None, told)).split("\n")
    )


def test_replay_stops_at_a_turn_and_shows_nothing_later(tmp_path):
    saved(tmp_path)
    shown = sixgun(tmp_path, "replay", "a.sglog", "--seat", 0, "--turn", 2).stdout
    assert re.findall(r"> .*turn (\d+)", shown) == ["1"]
    assert shown.count("<- in the log") == 1
    assert "Result" not in shown


def test_old_notes_do_not_outlive_their_log(tmp_path):
    saved(tmp_path)
    saved(tmp_path, players=["random"] * 2)
    assert [path.name for path in tmp_path.iterdir()] == ["a.sglog"]


def test_damaged_notes_do_not_hide_the_match(tmp_path):
    saved(tmp_path)
    (tmp_path / "a.sgnotes").write_bytes(b"\xff\xff")
    done = sixgun(tmp_path, "replay", "a.sglog")
    assert "Result" in done.stdout
    assert "not a file of notes" in done.stderr


@pytest.mark.parametrize("game", games.NAMES)
@pytest.mark.parametrize("bot", ["Steady", "Waiting", "Batching", "GlobalLuck"])
def test_the_same_bot_chooses_the_same_again(game, bot):
    log = lab.play(game, ["heuristic", spec(bot)], seed=5).log
    choices = list(rerun(log, 1, spec(bot), pytest.fail))
    assert choices
    assert not any(choice.differs for choice in choices)


def test_a_replayed_turns_clock_stands_still(tmp_path):
    (tmp_path / "timed.py").write_text(
        "from sixgun.games import AnyBot\n"
        "class B(AnyBot):\n  def act(self, t): t.note(t.seconds_left); return t.default"
    )
    log = lab.play("gunslingers", ["random"] * 2, clock=parse_clock("100+20"), seed=0).log
    choices = rerun(log, 0, str(tmp_path / "timed.py"), pytest.fail)
    assert {choice.turn.notes for choice in choices} == {"120.0"}


def test_another_bot_is_shown_where_it_differs(tmp_path):
    log = saved(tmp_path)
    turns = list(log.turns(1))
    differing = [str(t.id) for t, decision in turns if decision.action.gunslingers != t.default]
    shown = sixgun(tmp_path, "replay", "a.sglog", "--seat", 1, "--bot", spec("Passive")).stdout
    assert re.findall(r"Turn (\d+): the log has", shown) == differing != []
    assert f"otherwise on {len(differing)} of {len(turns)} turns" in shown


def test_a_bot_is_found_by_name_in_a_folder_and_its_differences_are_totalled(tmp_path):
    tables = [("heuristic", "random"), ("random", "heuristic"), ("random", "random")]
    logs = [saved(tmp_path, f"{n}.sglog", players=each, seed=n) for n, each in enumerate(tables)]
    turns = [*logs[0].turns(0), *logs[1].turns(1)]
    done = sixgun(tmp_path, "replay", ".", "--bot", "heuristic")
    assert done.stdout.endswith(f"otherwise on 0 of {len(turns)} turns, in 0 of 2 matches.\n")
    assert "Skipped 1 log in which heuristic did not play" in done.stderr
    done = sixgun(tmp_path, "replay", ".", "--bot", spec("Passive"), "--player", "heuristic")
    differing = sum(decision.action.gunslingers != turn.default for turn, decision in turns)
    assert done.stdout.endswith(f"on {differing} of {len(turns)} turns, in 2 of 2 matches.\n")


def test_the_player_is_guessed_from_the_bots_file_or_else_from_the_login():
    def seats(bot, *names):
        return seats_of(Header(players=[{"bot": name} for name in names]), None, bot)

    save_login(Login("localhost", bots={"mine": "token"}))
    assert seats("new/bot.py", "old/bot.py", "new/bot.py") == [1]
    assert seats("./Ace.py,depth=2", "mine", "ace", "ace") == [1, 2]
    assert seats("bot.py", "random", "mine") == [1]
    with pytest.raises(BadSetup, match=r"could be old/bot\.py or new/bot\.py"):
        seats("bot.py", "old/bot.py", "new/bot.py")


@pytest.mark.parametrize("bot", ["Steady", "Waiting"])
def test_the_debugger_opens_inside_the_bot_at_the_turn(tmp_path, bot):
    saved(tmp_path)
    words = ["replay", "a.sglog", "--seat", 0, "--bot", spec(bot), "--turn", 3, "--debug"]
    shown = sixgun(tmp_path, *words, typed="p type(self).__name__, turn.id\nc\n").stdout
    assert f"('{bot}', 3)" in shown
    assert "otherwise on 0 of 3 turns" in shown


def test_a_file_of_several_logs_shows_all_or_the_one_chosen(tmp_path):
    logs = [saved(tmp_path, seed=seed) for seed in (1, 2)]
    ids = [log.header.match_id for log in logs]
    (tmp_path / "both.sglog").write_bytes(logs[0].data + logs[1].data)

    def shown(*words):
        return re.findall(r"match (\w+)", sixgun(tmp_path, "replay", "both.sglog", *words).stdout)

    assert shown() == ids
    assert shown("--match", ids[1][:6]) == ids[1:]
    assert "choose one with --match" in refusal(tmp_path, "replay", "both.sglog", "--html", "a.htm")


def test_a_page_holds_private_notes_only_when_asked(tmp_path):
    log = saved(tmp_path)
    done = sixgun(tmp_path, "replay", "a.sglog", "--html", "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert log.header.match_id in page and "thought" not in page
    assert "--notes puts them in" in done.stderr
    sixgun(tmp_path, "replay", "a.sglog", "--html", "a.html", "--notes")
    assert "thought 1.1" in (tmp_path / "a.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_guide_to_logs_runs_as_it_is_written(tmp_path):
    guide = (Path(__file__).parents[2] / "docs" / "logs.md").read_text(encoding="utf-8")
    for block in re.findall(r"```sh\n(.*?)```", guide, re.DOTALL):
        for line in block.splitlines():
            sixgun(tmp_path, *line.split()[1:])
    assert {"match.html", "decisions.jsonl", "matches.jsonl"} < {f.name for f in tmp_path.iterdir()}
    (code,) = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, encoding="utf-8")
    assert "Main Street" in printed


def test_verify_names_each_bad_log_and_goes_on(tmp_path):
    data = saved(tmp_path / "logs").data
    altered = data.replace(b"Noting", b"Nosing")
    for name, content in {
        "altered.sglog": altered,
        "cut.sglog": data[:-50],
        "empty.sglog": b"",
        "foreign.sglog": b"Dear diary,\n" * 20,
        "shard.sglog.gz": gzip.compress(data + altered + data),
    }.items():
        (tmp_path / "logs" / name).write_bytes(content)
    done = sixgun(tmp_path, "verify", "gone.sglog", "logs", status=1)
    causes = ["gone.sglog: No such", "altered.sglog: altered", "cut.sglog: truncated"]
    causes += ["empty.sglog: empty", "foreign.sglog: not a Sixgun", "gz, log 2: altered"]
    for cause, line in zip(causes, done.stderr.splitlines(), strict=True):
        assert cause in line
    assert done.stdout == "3 logs verified, 6 bad\n"


def test_a_log_saved_as_a_shard_reads_back(tmp_path):
    log = saved(tmp_path, "a.sglog.gz")
    assert [found.data for found in read_logs(tmp_path)] == [log.data]
    assert "thought 0.1" in sixgun(tmp_path, "replay", ".").stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("replay gone.sglog", "No such file"),
        ("replay a.sgnotes", "not a Sixgun match log"),
        ("replay 0123abcd", "add --server"),
        ("replay a.sglog --seat 2", "has seats 0 to 1, not 2"),
        ("replay a.sglog --seat -2", "has seats 0 to 1, not -2"),
        ("replay a.sglog --seat 0 --turn 99", "no turn 99"),
        ("replay a.sglog --bot random", "no player is called random: use --seat, or --player"),
        ("replay a.sglog --turn 1", "--turn needs --seat or --player"),
        ("replay a.sglog --seat 0 --player x", "not both"),
        ("replay a.sglog --seat 0 --bot nobody", "unknown bot"),
        ("replay a.sglog --match zz", "no match whose id starts with 'zz'"),
        ("replay a.sglog --html a.sglog", "a file for the page"),
        ("replay a.sglog --notes", "--notes needs --html"),
        ("verify a.sgnotes", "not a Sixgun match log"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, line, cause):
    saved(tmp_path)
    assert cause in refusal(tmp_path, *line.split())
