"""Each game's page of the manual, as HTML."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup


class Rulebook(NamedTuple):
    html: Markup
    sections: dict[str, str]
    """The title at each anchor."""


@cache
def rulebook(game: str) -> Rulebook:
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens = markdown.parse((_folder() / f"{game}.md").read_text(encoding="utf-8-sig"))
    sections = {}
    for token, following in zip(tokens, tokens[1:], strict=False):  # noqa: RUF007
        if token.type == "heading_open":
            anchor = re.sub(r"[^\w -]", "", following.content.lower()).replace(" ", "-")
            token.attrSet("id", anchor)
            if token.tag == "h2":
                sections[anchor] = following.content.replace("`", "")
        elif token.type in ("table_open", "fence"):
            token.attrSet("tabindex", "0")
        # The security policy allows no style attribute, which is how a column is aligned.
        elif token.attrs.pop("style", None) == "text-align:right":
            token.attrSet("class", "number")
        _unlink_the_manual(token.children or [])
    return Rulebook(Markup(markdown.renderer.render(tokens, markdown.options, {})), sections)


def _folder() -> Path:
    """Find the pages. A wheel has them beside this file, and a checkout has them in docs/."""
    packaged = Path(__file__).with_name("rulebooks")
    return packaged if packaged.is_dir() else Path(__file__).parents[3] / "docs" / "games"


def _unlink_the_manual(inline: list[Token]) -> None:
    """Turn links to the rest of the manual into text, since it is not on the site."""
    hiding = False
    for token in inline:
        if token.type == "link_open":
            hiding = not str(token.attrs["href"]).startswith(("#", "https://"))
        if token.type in ("link_open", "link_close"):
            token.hidden = hiding
