"""Each game's rules page, as HTML."""

import re
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from sixgun import games
from sixgun_server.config import Config


class Rulebook(NamedTuple):
    html: Markup
    sections: dict[str, str]
    """The title at each anchor."""


@cache
def rulebook(game: str) -> Rulebook:
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens = markdown.parse(games.get(game).rules_page())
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


def shown_games(config: Config) -> list[str]:
    """List the ladders' games, and then Sixgun's own. Another plug-in may be next season's."""
    played = [ladder.game for ladder in config.ladders.values() if ladder.game in games.NAMES]
    return list(dict.fromkeys([*played, *filter(_is_built_in, games.NAMES)]))


def _is_built_in(name: str) -> bool:
    try:
        return games.package_of(games.get(name)) is None
    except games.UnknownGame:
        return False


def _unlink_the_manual(inline: list[Token]) -> None:
    """Turn links to the rest of the manual into text, since it is not on the site."""
    hiding = False
    for token in inline:
        if token.type == "link_open":
            hiding = not str(token.attrs["href"]).startswith(("#", "https://"))
        if token.type in ("link_open", "link_close"):
            token.hidden = hiding
