"""What goes into an archive, what stays out, and how a zip or a wrapper folder is taken."""

import errno
import io
import json
import os
import stat
import sys
import tarfile
import unicodedata
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from sixgun.errors import BadBot
from sixgun.runtime.archive import known_contents, pack, unpack
from sixgun.runtime.build import build
from sixgun.runtime.credentials import refuse_credentials
from sixgun.runtime.project import find_project
from tests.runtime.folders import PASSIVE, version, write

pytestmark = pytest.mark.quick

ELF = "\x7fELF\0"
TOKEN = "sg_owner_" + "0a" * 20
KEY = "-----BEGIN " + "OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAAA\n"


def contents(folder, files=(), toml='run = ["./player"]'):
    files = files if isinstance(files, dict) else dict.fromkeys(files, "")
    return known_contents(find_project(write(folder, files | {"bot.toml": toml})))


def archive(found):
    pack(found, file := io.BytesIO())
    file.seek(0)
    return file


def sent(tmp_path, files, toml='run = ["./player"]'):
    """Return the names that arrive, having checked that the version does too."""
    found = contents(tmp_path / "here", files, toml)
    arrived = unpack(archive(found), tmp_path / "there")
    assert arrived.version() == found.version()
    return set(arrived.files) - {"bot.toml"}


def tar_of(files):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    file.seek(0)
    return file


def test_an_earlier_builds_output_is_left_out_but_not_a_library_or_a_model(tmp_path):
    kept = {"main.c": "", "cube.obj": "v 1 1 1", "lib/fast.a": "!<arch>\n", "tool": ELF, "a.d": ""}
    left = {"player": ELF, "obj/main.o": ELF, "obj/main.d": "", "Bot.class": "\0"}
    left |= {"build/CMakeCache.txt": "", "build/Makefile": "", "tsconfig.tsbuildinfo": ""}
    assert sent(tmp_path, kept | left, 'run = ["./player"]\nbuild = ["make"]') == set(kept)
    assert (tmp_path / "there/obj").is_dir()


def test_code_and_stamps_that_a_makefile_makes_are_left_out_but_not_data(tmp_path):
    left = {"libe.so": ELF, "lib/bundle.js": "old", "built.stamp": ""}
    rules = "".join(f"{name}:\r\n\tremake\r\n" for name in (*left, "weights.bin"))
    kept = {"Makefile": f"{rules}vendor.so: e.c\n", "weights.bin": "1", "vendor.so": ELF}
    assert sent(tmp_path, kept | left, 'run = ["x"]\nbuild = ["make"]') == set(kept)


def test_a_download_is_someone_else_s_by_any_name_and_takes_no_new_secrets(tmp_path):
    sent(tmp_path, {"lib/mine.py": PASSIVE})
    assert find_project(str(tmp_path / "there/lib/mine.py")).untrusted
    assert not find_project(str(tmp_path / "here/lib/mine.py")).untrusted
    assert "secrets.env" not in contents(tmp_path / "there", ["secrets.env"]).files


def test_a_readme_may_lie_beside_the_bot_s_folder(tmp_path):
    write(tmp_path / "all", {"README.md": "", "b/bot.toml": 'run = ["x"]'})
    assert find_project(str(tmp_path / "all")).folder == tmp_path / "all/b"


@pytest.mark.parametrize(
    ("source", "build_line"), [("main.c", ""), ("weights.zip", 'build = ["unzip", "weights.zip"]')]
)
def test_a_program_that_nothing_here_builds_is_packed(tmp_path, source, build_line):
    assert "player" in sent(
        tmp_path, {source: "", "player": ELF}, f'run = ["./player"]\n{build_line}'
    )


def test_what_tools_need_is_packed_though_hidden_or_in_a_cache(tmp_path):
    kept = ["target/release/player", ".cargo/config.toml", "node_modules/.package-lock.json"]
    kept += ["vendor/rand/.cargo-checksum.json", "vendor/rand/.github/ci.yml"]
    left = ["target/CACHEDIR.TAG", "target/debug/player", ".cargo/credentials.toml", ".vscode/a"]
    left += ["secrets.env", "conf/Prod.ENV", ".env", "node_modules/x/.env", "Thumbs.db"]
    assert sent(tmp_path, kept + left, 'run = ["target/release/player"]') == set(kept)


def test_gitignore_is_not_followed(tmp_path):
    assert sent(tmp_path, {".gitignore": "*.pt", "best.pt": ""}) == {"best.pt"}


@pytest.mark.parametrize(
    ("pattern", "added"),
    [
        (".babelrc", {".babelrc"}),
        (".mvn/", {".mvn/a.json", ".mvn/.b"}),
        (r".mvn\\a.json", {".mvn/a.json"}),
        ("game.env", {"game.env"}),
        ("*.json", {"runs/7/best.json"}),
        ("runs/**/best.json", {"runs/7/best.json"}),
        ("venv/lib/a.json", {"venv/lib/a.json"}),
        ("old.o", {"old.o"}),
    ],
)
def test_include_packs_what_would_be_left_out(tmp_path, pattern, added):
    names = [".babelrc", ".mvn/a.json", ".mvn/.b", ".mvn/c.env", "game.env", "runs/7/best.json"]
    files = dict.fromkeys([*names, "runs/7/log", "venv/pyvenv.cfg", "venv/lib/a.json", "a.c"], "")
    toml = f'run = ["x"]\nbuild = ["make"]\nexclude = ["runs/"]\ninclude = ["{pattern}"]'
    assert sent(tmp_path, files | {"old.o": ELF}, toml) == {"a.c", *added}


def test_what_was_left_out_is_listed_with_its_reason(tmp_path):
    files = [".babelrc", ".git/HEAD", "target/CACHEDIR.TAG", "target/a", "a.env", "a.log"]
    said = contents(tmp_path, files, 'run = ["x"]\nexclude = ["*.log"]').describe_left_out()
    assert said.splitlines()[1:] == [
        "  .babelrc (hidden)",
        "  a.env (it may hold secrets)",
        "  a.log (excluded)",
        "  target/ (a cache)",
    ]


def test_npms_links_stay_links(tmp_path):
    write(
        tmp_path / "here", {"node_modules/tsc/bin/tsc": "#!/bin/sh", "node_modules/.bin/.keep": ""}
    )
    (tmp_path / "here/node_modules/.bin/tsc").symlink_to("../tsc/bin/tsc")
    assert "node_modules/.bin/tsc" in sent(tmp_path, [])
    assert (tmp_path / "there/node_modules/.bin/tsc").readlink() == Path("../tsc/bin/tsc")


@pytest.mark.parametrize(
    "links", [{"a": "../canary"}, {"a": "missing"}, {"a": "."}, {"../a": "bot.toml"}, ["a"]]
)
def test_a_link_to_anything_but_a_packed_file_is_refused(tmp_path, links):
    (tmp_path / "canary").write_text("")
    manifest = json.dumps({"params": {}, "file_bot": None, "links": links})
    with pytest.raises(BadBot, match=r"not in it|leaves its folder|damaged"):
        unpack(tar_of({".sixgun/pack.json": manifest, "bot.toml": 'run = ["x"]'}), tmp_path / "to")


def test_other_peoples_links_are_not_followed_out_of_their_folder(tmp_path):
    write(tmp_path, {"ours/canary": "", "bot/bot.toml": 'run = ["file"]\ninclude = ["*"]'})
    (tmp_path / "bot/file").symlink_to(tmp_path / "ours/canary")
    (tmp_path / "bot/folder").symlink_to(tmp_path / "ours")
    project = find_project(str(tmp_path / "bot"))
    assert known_contents(project).files == ["bot.toml", "file", "folder/canary"]
    assert known_contents(replace(project, untrusted=True)).files == ["bot.toml"]


def test_a_folder_that_its_build_made_is_not_packed_empty(tmp_path):
    make = json.dumps([sys.executable, "-c", "import os; os.mkdir('made'); open('made/a', 'w')"])
    (tmp_path / "here/empty").mkdir(parents=True)
    contents(tmp_path / "here", [], toml := f'run = ["x"]\nbuild = {make}')
    build(find_project(str(tmp_path / "here")))
    assert sent(tmp_path, [], toml) == set()
    assert (tmp_path / "there/empty").is_dir() and not (tmp_path / "there/made").exists()


def test_programs_are_executable_though_windows_packed_no_mode(tmp_path):
    files = {"player": "echo", "tools/gen": "#!/bin/sh", "tools/fast": ELF, "data": "1"}
    sent(tmp_path, files)
    executable = {name for name in files if (tmp_path / "there" / name).stat().st_mode & 0o100}
    assert executable == {"player", "tools/gen", "tools/fast"}


def test_an_archive_of_the_release_keeps_its_version_with_all_that_it_holds(tmp_path):
    files = {"bot.toml": 'run = ["./player"]\nbuild = ["make"]', "main.c": "", "player": ELF}
    files |= {"a.env": "", "Thumbs.db": "", ".sixgun/pack.json": '{"file_bot": null, "params": {}}'}
    assert unpack(tar_of(files), tmp_path).version() == "3e97b5c2f364"
    assert known_contents(find_project(str(tmp_path))).version() == "3e97b5c2f364"
    assert (tmp_path / "player").stat().st_mtime < (tmp_path / "main.c").stat().st_mtime


def test_an_archive_with_no_manifest_is_still_other_peoples_code(tmp_path):
    unpack(tar_of({"bot.toml": 'run = ["x"]\nbuild = ["touch", "ran"]'}), tmp_path)
    with pytest.raises(BadBot, match="only in the sandbox"):
        build(find_project(str(tmp_path)))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("value", ["9" * 310, "[1, " + "9" * 310 + "]"])
def test_a_parameter_that_cannot_be_sent_is_found_on_unpacking(tmp_path, value):
    with pytest.raises(BadBot, match="the parameter n cannot be sent"):
        unpack(tar_of({"bot.toml": f'run = ["x"]\n[params]\nn = {value}'}), tmp_path)


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EMFILE, errno.EIO])
def test_our_own_disk_is_not_the_archives_fault(tmp_path, monkeypatch, number):
    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    file = archive(contents(tmp_path / "here"))
    monkeypatch.setattr(Path, "open", fail)
    with pytest.raises(OSError, match=os.strerror(number)):
        unpack(file, tmp_path / "there")


@pytest.mark.parametrize(
    ("data", "what"),
    [
        (json.dumps({"logins": [{"token": TOKEN}]}).encode(), "a Sixgun token"),
        (TOKEN.encode("utf-16"), "a Sixgun token"),
        (b"x" * ((1 << 20) - 20) + TOKEN.encode(), "a Sixgun token"),
        (KEY.replace("\n", "\r\n").encode(), "a private key"),
        (json.dumps({"private_key": KEY}).encode(), "a private key"),
    ],
    ids=["login", "utf-16", "across chunks", "key", "key in JSON"],
)
def test_a_file_with_a_credential_is_refused_by_name(tmp_path, data, what):
    (tmp_path / "notes.txt").write_bytes(data)
    with pytest.raises(BadBot, match=f"^notes.txt holds {what}") as raised:
        refuse_credentials(contents(tmp_path))
    assert TOKEN not in str(raised.value)
    refuse_credentials(contents(tmp_path, toml='run = ["x"]\nexclude = ["notes.txt"]'))


def test_talk_of_credentials_is_not_refused(tmp_path):
    reader = f'if text.startswith("{KEY.splitlines()[0]}"): pass  # --token sg_owner_...'
    refuse_credentials(contents(tmp_path, {"keys.py": reader, "node_modules/a/test.pem": KEY}))


@pytest.fixture
def zipped(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def make(files, name="my bot.zip"):
        with zipfile.ZipFile(tmp_path / name, "w") as file:
            for member, text in files.items():
                file.writestr(member, text)
        return str(tmp_path / name)

    return make


FOLDER = {"bot.toml": 'run = ["x"]', "data/café.txt": "1"}
MACOS = {f"bot/{unicodedata.normalize('NFD', name)}": text for name, text in FOLDER.items()}
MACOS |= {"bot/": "", "bot/.DS_Store": "", "__MACOSX/bot/._bot.toml": ""}
WINDOWS = {f"bot\\bot\\{name}".replace("/", "\\"): text for name, text in FOLDER.items()}


@pytest.mark.parametrize("files", [FOLDER, MACOS, WINDOWS | {"bot\\desktop.ini": ""}])
def test_a_zip_is_the_folder_that_it_holds(tmp_path, zipped, files):
    expected = known_contents(find_project(write(tmp_path / "plain", FOLDER))).version()
    assert known_contents(find_project(zipped(files))).version() == expected


def test_macos_does_not_mark_its_names_as_utf_8(zipped):
    path = Path(zipped({"bot.toml": 'run = ["x"]', "cafXX": ""}))
    path.write_bytes(path.read_bytes().replace(b"cafXX", "café".encode()))
    assert "café" in known_contents(find_project(str(path))).files


def test_a_zip_of_one_python_file_is_that_bot(tmp_path, zipped):
    source = PASSIVE + "    n = 1\n"
    name = zipped({"b.py": source, "__MACOSX/._b.py": ""}, "B.ZIP")
    assert version(f"{name},n=2") == version(write(tmp_path, {"b.py": source}) + "/b.py,n=2")


def test_a_zips_link_is_kept_only_if_it_stays_inside(tmp_path, zipped):
    (tmp_path / "canary").write_text("")
    links = {zipfile.ZipInfo("in"): "bot.toml", zipfile.ZipInfo("out"): str(tmp_path / "canary")}
    for member in links:
        member.external_attr = stat.S_IFLNK << 16
    found = known_contents(find_project(zipped({"bot.toml": 'run = ["x"]'} | links)))
    assert found.files == ["bot.toml", "in"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"../out": ""}, "leaves its folder"),
        ({"a.py": "", "b.py": ""}, r"my bot\.zip has no bot\.toml"),
        ({"bot/bot.toml": "run = 1"}, r"my bot\.zip/bot/bot\.toml: run must be a list"),
    ],
)
def test_a_bad_zip_is_refused(zipped, files, cause):
    with pytest.raises(BadBot, match=cause):
        find_project(zipped(files))


def test_half_a_zip_is_refused(zipped):
    path = Path(zipped(FOLDER))
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(BadBot, match="not a whole zip file"):
        find_project(str(path))


def test_a_folder_that_only_wraps_a_bot_is_that_bot(tmp_path):
    write(tmp_path, {"a/b/bot.toml": 'run = ["x"]', ".DS_Store": "", "__MACOSX/._a": ""})
    assert find_project(str(tmp_path)).folder == tmp_path / "a/b"
    write(tmp_path, {"c/bot.toml": 'run = ["x"]'})
    with pytest.raises(BadBot, match=r"has no bot\.toml"):
        find_project(str(tmp_path))


def test_notepads_name_for_bot_toml_is_pointed_out(tmp_path):
    with pytest.raises(BadBot, match=r"rename its bot\.toml\.txt"):
        find_project(write(tmp_path, {"bot.toml.txt": 'run = ["x"]'}))


@pytest.mark.parametrize(
    ("line", "cause"), [('run =\xa0["x"]', "no-break space"), ("run = [\u201cx\u201d]", "curly")]
)
def test_a_pasted_character_in_bot_toml_is_named(tmp_path, line, cause):
    with pytest.raises(BadBot, match=cause):
        contents(tmp_path, toml=line)
