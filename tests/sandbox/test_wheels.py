"""requirements.txt, with wheels that the tests make. pip is never let near an index."""

import hashlib
import io
import os
import zipfile

import pytest

from sixgun.errors import BadBot
from sixgun.runtime.archive import known_contents, pack, unpack
from sixgun.runtime.project import find_project
from sixgun.sandbox.requirements_file import read_requirements
from sixgun.sandbox.wheels import platform_tags, with_wheels
from sixgun.v1.worker_service_pb2 import SandboxRuntime
from tests.runtime.folders import PASSIVE, write
from tests.sandbox.test_try import sixgun_try

SERVER = SandboxRuntime(
    machine="aarch64",
    programs={"python": "3.13.1"},
    packages={"NumPy": "2.1.0"},
    wheel_platforms=platform_tags("aarch64", "2.36"),
)


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    (house := tmp_path / "house").mkdir()
    for name, value in {"NO_INDEX": "1", "FIND_LINKS": house, "CONFIG_FILE": os.devnull}.items():
        monkeypatch.setenv(f"PIP_{name}", str(value))

    def make(name, version="1.0", *requires, tag="py3-none-any", files=None):
        about = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        about += [f"Requires-Dist: {each}" for each in requires]
        with zipfile.ZipFile(path := house / f"{name}-{version}-{tag}.whl", "w") as file:
            for member, text in (files or {f"{name}.py": f"VERSION = {version!r}"}).items():
                file.writestr(member, text)
            file.writestr(f"{name}-{version}.dist-info/METADATA", "\n".join(about))
            file.writestr(f"{name}-{version}.dist-info/WHEEL", f"Wheel-Version: 1.0\nTag: {tag}")
            file.writestr(f"{name}-{version}.dist-info/RECORD", "")
        return path

    return make


def fetched(tmp_path, requirements, trusted=True, **files):
    files |= {"bot.toml": 'run = ["x"]', "requirements.txt": requirements}
    contents = known_contents(find_project(write(tmp_path / "bot", files)))
    return with_wheels(contents, lambda: [SERVER], tmp_path, trusted=trusted)


def names(contents):
    return sorted(wheel.name.removesuffix("-py3-none-any.whl") for wheel in contents.wheels)


def test_wheels_are_chosen_for_the_server_without_what_it_has(tmp_path, wheel):
    needs = ["numpy>=2", 'arm; platform_machine == "aarch64"', 'old; python_version < "3.13"']
    wheel("top", "1.0", *needs, 'more; extra == "fast"', 'docs; extra == "docs"')
    for tag in ("cp311-cp311-manylinux2014_x86_64", "cp313-cp313-manylinux_2_28_aarch64"):
        wheel("arm", tag=tag)
    wheel("arm", "2.0", tag="cp313-cp313-manylinux_2_39_aarch64")
    wheel("more")
    asked = 'Top[fast]\nnumpy\nsixgun[train]==0.1.0\npywin32; os_name == "nt"'
    assert names(fetched(tmp_path, asked)) == [
        "arm-1.0-cp313-cp313-manylinux_2_28_aarch64.whl",
        "more-1.0",
        "top-1.0",
    ]


def test_a_pin_beats_the_runtime_and_finds_an_older_package_that_fits(tmp_path, wheel):
    wheel("numpy", "1.26")
    wheel("top", "2.0", "numpy>=2")
    wheel("top", "1.0", "numpy>=1")
    assert names(fetched(tmp_path, "numpy<2\ntop")) == ["numpy-1.26", "top-1.0"]


def test_a_package_with_no_wheel_is_named_and_its_source_is_not_run(tmp_path, wheel):
    with zipfile.ZipFile(tmp_path / "house/rare-1.0.zip", "w") as source:
        source.writestr("rare-1.0/setup.py", f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(BadBot, match=r"no wheel of rare for Python 3\.13\.1 on Linux aarch64"):
        fetched(tmp_path, "rare")
    wheel("top", "1.0", f"rare @ {(tmp_path / 'house/rare-1.0.zip').as_uri()}")
    with pytest.raises(BadBot, match="not a wheel"):
        fetched(tmp_path, "top")
    assert not (tmp_path / "ran").exists()


def test_someone_else_s_bot_sends_pip_nowhere_but_to_its_own_wheels(tmp_path, wheel):
    outside = wheel("top")
    wheel("asker", "1.0", f"top @ {outside.as_uri()}")
    write(tmp_path / "bot", {"pages/index.html": ""})
    for line in ("asker", outside, f"-f {outside.parent}", "-f pages", f"-i {tmp_path.as_uri()}"):
        with pytest.raises(BadBot, match="add --trust"):
            fetched(tmp_path, str(line), trusted=False)
    (tmp_path / "bot/own").mkdir()
    outside.rename(tmp_path / "bot/own" / outside.name)
    for line in ("-f own\ntop", f"own/{outside.name}"):
        assert names(fetched(tmp_path, line, trusted=False)) == ["top-1.0"]


def test_a_listed_hash_is_checked(tmp_path, wheel):
    digest = hashlib.sha256(wheel("top").read_bytes()).hexdigest()
    assert names(fetched(tmp_path, f"top==1.0 \\\n    --hash=sha256:{digest}")) == ["top-1.0"]
    with pytest.raises(BadBot, match="none of the hashes"):
        fetched(tmp_path, f"top==1.0 --hash=sha256:{'0' * 64}")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_is_read_as_people_save_it(tmp_path, encoding):
    text = (
        "# mine\r\n\r\n  scipy >= 1.1  # why\r\n-r more.txt\r\n-e git+https://a.test/s#egg=sixgun"
    )
    (tmp_path / "requirements.txt").write_bytes(text.encode(encoding))
    write(tmp_path, {"more.txt": "-f wheels\nwheels/a_b-1-py3-none-any.whl"})
    write(tmp_path, {"wheels/a_b-1-py3-none-any.whl": ""})
    found = read_requirements(tmp_path / "requirements.txt", [tmp_path / "more.txt"])
    assert [each.name for each in found.requirements] == ["scipy", "a_b"]
    assert found.options == ["--find-links", str(tmp_path / "wheels")]


@pytest.mark.parametrize(
    "line", ["-e .", "./lib", "a @ git+https://a.test/a.whl", "--no-binary a", "a=1", "-r unpacked"]
)
def test_a_line_that_names_no_wheel_is_refused(tmp_path, line):
    write(tmp_path, {"requirements.txt": f"numpy\n{line}", "unpacked": "a"})
    with pytest.raises(BadBot, match=r"requirements\.txt, line 2"):
        read_requirements(tmp_path / "requirements.txt", [])


def test_a_wheel_that_cannot_be_installed_is_found_on_unpacking(tmp_path, wheel):
    contents = fetched(tmp_path, str(path := wheel("top")))
    escaping = wheel("top", files={"../out": ""}).read_bytes()
    for data, cause in ((escaping, "leaves its folder"), (path.read_bytes()[:50], "not a whole")):
        contents.wheels[0].write_bytes(data)
        pack(contents, archive := io.BytesIO())
        with pytest.raises(BadBot, match=cause):
            unpack(io.BytesIO(archive.getvalue()), tmp_path / cause)


def test_a_bot_and_its_build_import_what_it_requires(tmp_path, wheel):
    wheel("top", "1.0", "helper", "numpy", files={"top-1.0.data/purelib/top.py": "import helper"})
    wheel("helper", "3.1")
    files = {
        "bot.toml": 'bot = "b.py"\nbuild = ["python", "-c", "import top"]',
        "b.py": "import top\nprint('has', top.helper.VERSION)\n" + PASSIVE,
    }
    done = sixgun_try(write(tmp_path / "bot", files), "random")
    assert done.returncode == 1 and "list it in requirements.txt" in done.stderr
    assert "sixgun submissions runtime" in done.stderr
    folder = write(tmp_path / "bot", {"requirements.txt": "top"})
    done = sixgun_try(folder, "random", "--clock", "60+0")
    assert done.returncode == 0 and "has 3.1" in done.stderr, done.stderr
