"""Options messages from the names and values that people type."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from google.protobuf.message import Message

from sixgun.errors import BadSetup

M = TypeVar("M", bound=Message)

_SWITCH = dict.fromkeys(("on", "true", "yes", "1"), 1) | dict.fromkeys(
    ("off", "false", "no", "0"), 0
)


def parse_options(game: str, kind: type[M], values: Mapping[str, object]) -> M:
    options = kind()
    fields = kind.DESCRIPTOR.fields_by_name
    for key, value in values.items():
        field = fields.get(key.strip().lower().replace("-", "_"))
        if field is None:
            raise BadSetup(f"{game} has no option {key!r}; it has {', '.join(fields) or 'none'}")
        text = str(value).strip().lower()
        if re.fullmatch(r"\d{1,3}(,\d{3})+", text):  # As the limits are shown: 1,000.
            text = text.replace(",", "")
        words = words_of(field)
        if words is not None and text not in words:
            raise BadSetup(f"option {field.name} is one of {', '.join(words)}, not {value!r}")
        try:
            number = int(text) if words is None else words[text]
            setattr(options, field.name, bool(number) if words is _SWITCH else number)
        except ValueError:
            raise BadSetup(
                f"option {field.name} takes a whole number within its range, not {value!r}"
            ) from None
    return options


def settle_options(
    game: str, options: M, defaults: Mapping[str, object], ranges: Mapping[str, range]
) -> M:
    """Return the defaults, overridden by the options that are set, if all are within range."""
    settled = parse_options(game, type(options), defaults)
    settled.MergeFrom(options)
    settled.DiscardUnknownFields()
    for field, value in settled.ListFields():
        if field.enum_type and value not in field.enum_type.values_by_number:
            words = ", ".join(words_of(field) or ())
            raise BadSetup(f"option {field.name} is one of {words}, not {value}")
    for name, allowed in ranges.items():
        if (value := getattr(settled, name)) not in allowed:
            raise BadSetup(f"option {name} is from {allowed[0]} to {allowed[-1]}, not {value}")
    return settled


def option_words(options: Message) -> dict[str, str]:
    """Write each option's value as text that `parse_options` reads back."""
    shown = {}
    for field in options.DESCRIPTOR.fields:
        value = getattr(options, field.name)
        words = words_of(field) or {}
        shown[field.name] = next((word for word in words if words[word] == value), str(value))
    return shown


def words_of(field: Any) -> dict[str, int] | None:
    """Return the words that a switch or an enum takes, with their values. A number has none."""
    if field.type == field.TYPE_BOOL:
        return _SWITCH
    if field.enum_type is None:
        return None
    values = list(field.enum_type.values)
    has_no_choice = values[0].name.endswith("UNSPECIFIED")
    prefix = values.pop(0).name.removesuffix("UNSPECIFIED") if has_no_choice else ""
    return {value.name.removeprefix(prefix).lower(): value.number for value in values}
