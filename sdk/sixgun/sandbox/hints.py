"""Says what to do about the failures that come from being in a sandbox."""

import re

# As bubblewrap, a shell, env or make says it.
_NO_PROGRAM = re.compile(
    r"(?m)(?:execvp |^make(?:\[\d+\])?: |env: ['\u2018])([\w+./-]{1,200})['\u2019]?: No such file"
    r"|: ([\w+./-]{1,200}): (?:command )?not found$"
)
_NO_MODULE = re.compile(r"No module named '([\w.]{1,200})'")


def hint_for(text: str) -> str:
    """Return advice on a failure with this message and output, or ""."""
    if found := _NO_MODULE.search(text):
        return (
            f"If {found[1]} is a package, list it in requirements.txt, in a folder with a "
            "bot.toml. `sixgun submissions runtime` shows the packages that the server has."
        )
    if found := _NO_PROGRAM.search(text):
        program = found[1] or found[2]
        if "/" in program and not program.startswith("/"):
            return (
                f"{program} must be packed or built, for Linux. If it is a script, its first line "
                "must name a program that is there, and must not end as lines do on Windows."
            )
        return (
            f"The sandbox has no {program}. It has the programs under /usr, and `sixgun "
            "submissions runtime` lists the server's. To offer a toolchain that is kept elsewhere, "
            "give `try` or the worker `--runtime DIR`, where DIR/bin holds its programs. "
            'For rustup\'s, that is --runtime "$(rustc --print sysroot)".'
        )
    return ""
