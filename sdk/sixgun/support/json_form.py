"""Protobuf's JSON form, with the proto files' field names and with zeros written out.

`json_format.MessageToDict` gives the same, but takes longer than the rest of a turn several times
over. So the kinds of field that views and events have are converted here, and others by it.
"""

from collections.abc import Callable, Mapping
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

Json = dict[str, Any]
_Convert = Callable[[Any], Any]

_PLAIN = (
    FieldDescriptor.TYPE_BOOL,
    FieldDescriptor.TYPE_INT32,
    FieldDescriptor.TYPE_SINT32,
    FieldDescriptor.TYPE_STRING,
    FieldDescriptor.TYPE_UINT32,
)


class JsonForm:
    """Converts messages. `special` gives the conversion of some types, wherever they are nested."""

    def __init__(self, special: Mapping[Any, _Convert] | None = None) -> None:
        self._special = dict(special or {})
        self._plans: dict[Any, tuple[Json, dict[Any, tuple[str, _Convert | None]]]] = {}

    def as_dict(self, message: Message) -> Json:
        """Return a message's fields. Its empty lists are shared, so they must not be altered."""
        kind = type(message)
        plan = self._plans.get(kind)
        if plan is None:
            if kind in self._special:
                converted: Json = self._special[kind](message)
                return converted
            if kind.DESCRIPTOR.file.package == "google.protobuf":
                return _by_the_library(message)
            plan = self._plans[kind] = self._plan(message)
        zeros, converters = plan
        fields = zeros.copy()
        slow: Json | None = None
        for field, value in message.ListFields():
            name, convert = converters[field]
            if convert is None:
                fields[name] = value
            elif convert is _by_the_library:
                slow = slow or _by_the_library(message)
                fields[name] = slow[name]
            else:
                fields[name] = convert(value)
        return fields

    def _plan(self, message: Message) -> tuple[Json, dict[Any, tuple[str, _Convert | None]]]:
        """Return an empty message's fields, and how to convert each field."""
        zeros = _by_the_library(type(message)())
        converters: dict[Any, tuple[str, _Convert | None]] = {}
        for field in message.DESCRIPTOR.fields:
            convert: _Convert | None = None
            if field.enum_type:
                names = _EnumNames({value.number: value.name for value in field.enum_type.values})
                convert = names.__getitem__
            elif field.message_type and not field.message_type.GetOptions().map_entry:
                convert = self.as_dict
            elif field.type not in _PLAIN:
                convert = _by_the_library
            if zeros.get(field.name) == [] and convert is not _by_the_library:
                convert = list if convert is None else _each(convert)
            converters[field] = field.name, convert
        return zeros, converters


as_dict = JsonForm().as_dict


def _by_the_library(message: Message) -> Json:
    from google.protobuf.json_format import MessageToDict

    return MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )


class _EnumNames(dict[int, str]):
    def __missing__(self, number: int) -> int:
        return number


def _each(convert: _Convert) -> _Convert:
    return lambda values: list(map(convert, values))
