"""Words for the messages of a game that has none of its own."""

from collections.abc import Sequence
from typing import Any

from google.protobuf.message import Message


def view_text(view: Message) -> str:
    return "\n".join(f"{name}: {text}" for name, text in _fields(view, ())) or "(nothing)"


def phrase(message: Message, names: Sequence[str] = ()) -> str:
    """Describe an action or an event on one line. A field called `seat` shows that seat's name."""
    match message.ListFields():
        case [(field, Message() as kind)] if field.containing_oneof:
            fields = _fields(kind, names)
            who = "".join(f"{text}: " for name, text in fields if not name)
            details = _joined([each for each in fields if each[0]])
            return f"{who}{field.name.replace('_', ' ')}{details and f' ({details})'}"
    return _joined(_fields(message, names))


def _joined(fields: list[tuple[str, str]]) -> str:
    return ", ".join(f"{name} {text}".strip() for name, text in fields)


def _fields(message: Message, names: Sequence[str]) -> list[tuple[str, str]]:
    """Return each field's name and value. Zeros are kept, since seat 0 is a seat."""
    shown = []
    for field in message.DESCRIPTOR.fields:
        if field.has_presence and not message.HasField(field.name):
            continue
        value = getattr(message, field.name)
        if field.name == "seat" and isinstance(value, int) and 0 <= value < len(names):
            shown.append(("", names[value]))
        else:
            shown.append((field.name.replace("_", " "), _value(field, value, names)))
    return shown


def _value(field: Any, value: Any, names: Sequence[str]) -> str:
    if isinstance(value, Message):
        inner = phrase(value, names)
        return inner and f"({inner})"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if field.enum_type and isinstance(value, int):
        known = field.enum_type.values_by_number.get(value)
        prefix = field.enum_type.values[0].name.removesuffix("UNSPECIFIED")
        prefix = prefix if prefix.endswith("_") else ""
        return known.name.removeprefix(prefix).lower() if known else str(value)
    if isinstance(value, str | bytes | int | float):
        return str(value)
    if hasattr(value, "items"):
        inner = field.message_type.fields_by_name["value"]
        parts = [f"{key}: {_value(inner, value[key], names)}" for key in sorted(value)]
    else:
        parts = [_value(field, each, names) for each in value]
    return f"[{', '.join(parts)}]"
