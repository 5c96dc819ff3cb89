"""Recognises what an earlier build left in a bot's folder, so that it is not taken as fresh.

There are two defences. What is surely a compiler's output is not packed. What may be output, or
may be a library that the bot brings, is packed but made older than the sources.
"""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

VENDORED_CRATE = ".cargo-checksum.json"
"""Cargo checks every file of a folder that has this, so none may be left out."""

_SOURCES = """
    .c .cc .cpp .cxx .c++ .m .s .rs .go .java .kt .scala .cs .fs .hs .ml .zig .nim .swift .f90 .pas
    .cu .pyx
""".split()  # noqa: SIM905
_OBJECTS = (".o", ".obj", ".class", ".gch", ".pch", ".hi", ".cmi", ".cmo", ".cmx", ".rlib")
_STATE_FILES = (".tsbuildinfo", "CMakeCache.txt")
"""These say that the work is done, or hold the paths of the machine that did it."""
_OUTPUT_FOLDERS = {"build", "dist", "out", "obj", "target"}
_MAKEFILES = ("Makefile", "makefile", "GNUmakefile")
_RULE = re.compile(r"^([\w./+ -]+):(?!=).*\n\t", re.MULTILINE)
_BUNDLES = (".js", ".mjs", ".cjs")
_SCRIPTS = (".py", ".sh")
# ELF, Mach-O (thin, and fat or a Java class), a Windows program, a static library, WebAssembly.
_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ\x90", b"!<arch>\n", b"\0asm")


def leftovers(folder: Path, files: Sequence[str], run: Sequence[str]) -> set[str]:
    """Return the files that the bot's build will make again."""
    crates = tuple(it.removesuffix(VENDORED_CRATE) for it in files if it.endswith(VENDORED_CRATE))
    own = [name for name in files if "node_modules/" not in name and not name.startswith(crates)]
    found = {name for name in own if name.endswith(_STATE_FILES)}
    for tree in _build_trees(own):
        found |= {name for name in own if name.startswith(tree)}
    found |= {name for name in _make_targets(folder, own) if _is_remade(folder / name)}
    if any(_suffix(name) in _SOURCES for name in own if name not in found):
        named = _named_by(run)
        suspects = (name for name in own if name in named or name.endswith(_OBJECTS))
        found |= {name for name in suspects if _is_object(folder / name)}
        # A compiler's list of headers has this machine's paths.
        found |= {name for name in own if name.endswith(".d") and f"{name[:-2]}.o" in found}
    return found


def may_be_output(path: Path, name: str, run: Sequence[str]) -> bool:
    """Whether a file that is packed with a build should look older than all the others."""
    return (
        (name in _named_by(run) and not name.endswith(_SCRIPTS))
        or not _OUTPUT_FOLDERS.isdisjoint(name.split("/")[:-1])
        or _is_compiled(path)
    )


def _make_targets(folder: Path, files: Sequence[str]) -> set[str]:
    """Return the files that a Makefile names outright as the target of a recipe."""
    targets = set()
    for name in files:
        if posixpath.basename(name) in _MAKEFILES:
            text = (folder / name).read_text("utf-8", "replace").replace("\\\n", " ")
            words = " ".join(_RULE.findall(text)).split()
            targets |= {posixpath.normpath(f"{name}/../{word}") for word in words}
    return targets.intersection(files)


def _is_remade(target: Path) -> bool:
    """Whether a target is code or a stamp. Data stays, since making it may need a network."""
    return target.suffix in _BUNDLES or not _start(target) or _is_compiled(target)


def _build_trees(files: Sequence[str]) -> set[str]:
    """Return the folders that CMake or Meson has configured, but not the sources' own."""
    trees, names = set(), set(files)
    for name in files:
        for marker in ("CMakeCache.txt", "meson-private/coredata.dat"):
            if f"/{name}".endswith(f"/{marker}"):
                top = name.removesuffix(marker)
                in_source = not top or f"{top}CMakeLists.txt" in names
                trees.add(f"{top}CMakeFiles/" if in_source else top)
    return trees


def _named_by(run: Sequence[str]) -> set[str]:
    """Return what may be paths in a command, which may be a shell's."""
    words = [*run, *(part for word in run for part in word.split())]
    return {posixpath.normpath(word) + suffix for word in words for suffix in ("", ".exe")}


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _is_object(path: Path) -> bool:
    # A 3D model is also named .obj, but is text.
    return _is_compiled(path) or (path.name.endswith(_OBJECTS) and b"\0" in _start(path))


def _is_compiled(path: Path) -> bool:
    return path.suffix == ".jar" or _start(path).startswith(_MAGIC)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)
