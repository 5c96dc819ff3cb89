"""The names that a checkout's user docs show."""

import re

_CODE = re.compile(r"```.*?```|`[^`]+`", re.DOTALL)
_FOR_DEVELOPERS = "architecture.md"


def shown_names(root):
    """Every word that is set as code in the README, the manual or a game's rules page."""
    pages = [root / "README.md", *root.glob("docs/**/*.md"), *root.glob("sdk/**/rules.md")]
    text = "".join(page.read_text("utf-8") for page in pages if page.name != _FOR_DEVELOPERS)
    return set(re.findall(r"\w+", " ".join(_CODE.findall(text))))
