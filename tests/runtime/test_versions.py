import hashlib
import io
import shutil
import sys
import tarfile

import pytest

from sixgun.errors import BadBot
from sixgun.loading import bot_version, load_bot
from sixgun.runtime import in_process
from sixgun.runtime.archive import pack, unpack
from sixgun.runtime.build import build
from sixgun.runtime.files import list_files
from sixgun.runtime.project import find_project
from sixgun.sandbox.packing import contents_of
from tests.runtime.folders import GAME, HEAD, PASSIVE, program, version, write

pytestmark = pytest.mark.quick

LAYERED = {
    "bots/pkg/__init__.py": "",
    "bots/pkg/bot.py": "import sys, pathlib\n"
    "sys.path.insert(0, str(pathlib.Path(__file__).parents[2] / 'lib'))\n"
    "import far_helper\nfrom . import near\n"
    + PASSIVE
    + "    caution = 0.5\n    files = ['weights', 'books/', '*.csv']\n"
    "    @classmethod\n    def setup(cls): from . import in_setup\n",
    "bots/pkg/near.py": "A = 1",
    "bots/pkg/in_setup.py": "A = 1",
    "bots/pkg/weights": "1",
    "bots/pkg/books/deep/first": "1",
    "bots/pkg/odds.csv": "1",
    "lib/far_helper.py": "A = 1",
}


def test_a_file_with_no_local_imports_keeps_its_released_version(tmp_path):
    source = PASSIVE + "    files = ['weights']\n    depth = 2\n"
    write(tmp_path, {"plain.py": source, "weights": "1"})
    parts = [hashlib.sha256(text.encode()).digest() for text in (source, "1")]
    released = hashlib.sha256(b"B" + b"".join(parts)).hexdigest()[:12]
    assert version(tmp_path / "plain.py") == version(tmp_path / "plain.py,depth=2") == released
    assert bot_version(load_bot(str(tmp_path / "plain.py"), GAME)) == released


def test_the_version_covers_every_import_and_listed_file_and_no_other(tmp_path):
    write(tmp_path, LAYERED)
    bot = tmp_path / "bots/pkg/bot.py"
    seen = [version(bot)]
    write(tmp_path, {"bots/pkg/unused.py": "A = 1"})
    assert version(bot) == seen[0]
    for name in LAYERED:
        write(tmp_path, {name: LAYERED[name] + "\n#"})
        seen.append(version(bot))
    assert len(set(seen)) == len(seen)


def test_parameters_count_by_value(tmp_path):
    bot = write(tmp_path, {"tuned.py": PASSIVE + "    a = 1\n    b = 0.5\n"}) + "/tuned.py"
    assert version(f"{bot},a=2,b=1") == version(f"{bot}, b = 1.00,a=2") != version(f"{bot},a=2")
    assert bot_version(load_bot(f"{bot},a=2", GAME)) == version(f"{bot},a=2") != version(bot)


def test_a_class_keeps_the_version_of_the_code_that_it_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    source = "import edited_helper\n" + PASSIVE + "    word = edited_helper.WORD\n"
    write(tmp_path, {"edited.py": source, "edited_helper.py": "WORD = 1"})
    name = str(tmp_path / "edited.py")
    first, before = load_bot(name, GAME), version(name)
    assert load_bot(name, GAME) is first
    write(tmp_path, {"edited_helper.py": "WORD = 2"})
    assert bot_version(first) == before
    second = load_bot(name, GAME)
    assert (first.word, second.word) == (1, 2)
    assert bot_version(second) == version(name) != before == bot_version(first)


def test_the_search_bots_version_covers_its_core(monkeypatch):
    import sixgun_bots.search.core

    core, bot = sys.modules[sixgun_bots.search.core.__name__], load_bot("search", GAME)
    before = bot_version(bot)
    monkeypatch.setitem(in_process._digests, core, (core.__spec__, b"edited"))
    assert bot_version(bot) != before


def test_a_folder_leaves_out_what_is_hidden_cached_or_excluded(tmp_path):
    kept = ["a.py", "docs/runs", "lib/top.txt", "node_modules/x.js"]
    left = [".git/x", "a.log", "lib/b.log", "runs/1", "lib/runs/2", "top.txt", "env/pyvenv.cfg"]
    write(tmp_path, dict.fromkeys([*kept, *left, "env/x.py", "lib/__pycache__/x.pyc"], ""))
    (tmp_path / "lib/loop").symlink_to(tmp_path)
    assert list_files(tmp_path, ["runs/", "*.log", "/top.txt"]) == kept


def packed(name):
    file = io.BytesIO()
    pack(contents_of(find_project(str(name)), GAME), file)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["file", "folder", "program"])
def test_a_packed_bot_runs_elsewhere_with_the_same_version(tmp_path, kind):
    home = tmp_path / "home"
    if kind == "program":
        name = program(home, toml="[params]\ncaution = 0.5")
    else:
        name = write(home, LAYERED | {"bot.toml": 'bot = "bots/pkg/bot.py"'})
        name += "/bots/pkg/bot.py" if kind == "file" else ""
    plain, expected = version(name), version(f"{name},caution=0.25")
    data = packed(f"{name},caution=0.25")
    assert packed(f"{name},caution=0.25") == data
    shutil.rmtree(home)
    assert unpack(io.BytesIO(data), tmp_path / "away").version() == expected != plain
    assert version(tmp_path / "away") == expected


def archive(name, kind=tarfile.REGTYPE, size=1, copies=1):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as tar:
        toml = tarfile.TarInfo("bot.toml")
        toml.size = 11
        tar.addfile(toml, io.BytesIO(b'run = ["x"]'))
        for copy in range(copies):
            member = tarfile.TarInfo(name + "x" * copy)
            member.type, member.size = kind, size if kind == tarfile.REGTYPE else 0
            tar.addfile(member, io.BytesIO(bytes(size)))
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (archive("../out"), "leaves its folder"),
        (archive("/dev/null/out"), "leaves its folder"),
        (archive("link", tarfile.LNKTYPE), "link or a device"),
        (archive("link", tarfile.SYMTYPE), "link or a device"),
        (archive("device", tarfile.CHRTYPE), "link or a device"),
        (archive("big", size=2000), "more than the limit of 1,000 bytes"),
        (archive("many", copies=9), "more than the limit of 5 files"),
        (archive("n" * 200_000), "header that is too long"),
        (archive(".hidden"), "leaves out"),
        (archive("bot.toml"), "cannot be unpacked"),
        (archive("a")[:40], "not a whole"),
        (b"Dear diary", "not a whole"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused(tmp_path, data, cause):
    with pytest.raises(BadBot, match=cause):
        unpack(io.BytesIO(data), tmp_path / "bot", max_files=5, max_bytes=1000)
    assert not (tmp_path / "out").exists()


def test_a_folder_is_built_once_for_each_version_which_its_outputs_do_not_change(tmp_path):
    script = "open('../builds', 'a').write('x'); open('made', 'a').write('x')"
    toml = f'bot = "main.py"\nbuild = ["{sys.executable}", "-S", "-c", "{script}"]'
    name = write(tmp_path / "bot", {"main.py": PASSIVE, "bot.toml": toml})
    before = version(name)

    def builds():
        build(find_project(name))
        return len((tmp_path / "builds").read_text())

    assert [builds(), builds(), version(name)] == [1, 1, before]
    write(tmp_path / "bot", {"main.py": HEAD + PASSIVE})
    assert [builds(), builds()] == [2, 2]
    (tmp_path / "bot/made").unlink()
    assert builds() == 3
