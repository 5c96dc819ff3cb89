"""Protobuf's JSON form, with the proto files' field names and with zeros written out.

`json_format.MessageToDict` gives the same, but takes longer than the rest of a turn several times
over. So the kinds of field that views and events have are converted here, and others by it.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

_PLAIN = (
    FieldDescriptor.TYPE_BOOL,
    FieldDescriptor.TYPE_INT32,
    FieldDescriptor.TYPE_SINT32,
    FieldDescriptor.TYPE_STRING,
    FieldDescriptor.TYPE_UINT32,
)

_Converters = dict[Any, tuple[str, Callable[[Any], Any] | None]]


def as_dict(message: Message) -> dict[str, Any]:
    """Its empty lists are shared, so they must not be altered."""
    kind: Any = type(message)
    plan = _plan(kind)
    if plan is None:
        return _by_the_library(message)
    zeros, converters = plan
    fields = zeros.copy()
    for field, value in message.ListFields():
        name, convert = converters[field]
        fields[name] = value if convert is None else convert(value)
    return fields


def _by_the_library(message: Message) -> dict[str, Any]:
    return json_format.MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )


class _EnumNames(dict[int, str]):
    def __missing__(self, number: int) -> int:
        return number


@cache
def _plan(kind: Any) -> tuple[dict[str, Any], _Converters] | None:
    """Return an empty message's fields and how to convert each, or None to use the library."""
    if kind.DESCRIPTOR.file.package == "google.protobuf":
        return None
    zeros = _by_the_library(kind())
    converters: _Converters = {}
    for field in kind.DESCRIPTOR.fields:
        convert: Callable[[Any], Any] | None = None
        if field.enum_type:
            names = _EnumNames({value.number: value.name for value in field.enum_type.values})
            convert = names.__getitem__
        elif field.message_type and not field.message_type.GetOptions().map_entry:
            convert = as_dict
        elif field.type not in _PLAIN:
            return None
        if zeros.get(field.name) == []:
            convert = list if convert is None else _each(convert)
        converters[field] = field.name, convert
    return zeros, converters


def _each(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda values: list(map(convert, values))
