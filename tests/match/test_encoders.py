"""Each generated encoder writes the very bytes that protobuf would."""

import inspect
import re
from importlib import import_module
from random import Random

import pytest
from google.protobuf.message_factory import GetMessageClass

from sixgun import games
from sixgun._wire import FieldPrefix, varint
from sixgun.v1.log_pb2 import LogRecord

NUMBERS = [0, 1, 127, 128, 300, 2**32 - 1]


def messages_in(descriptors):
    for descriptor in descriptors:
        yield descriptor
        yield from messages_in(descriptor.nested_types)


def random_fields(descriptor, rng, depth=0):
    """Keywords for the message's class."""

    def value(field):
        if field.message_type:
            inner = random_fields(field.message_type, rng, depth + 1)
            return GetMessageClass(field.message_type)(**inner)
        if field.enum_type:
            return rng.choice(field.enum_type.values).number
        if field.type == field.TYPE_BYTES:
            return rng.choice([b"", bytes(range(200))])
        return rng.choice(
            {field.TYPE_BOOL: [False, True], field.TYPE_STRING: ["", "é" * 70]}.get(
                field.type, NUMBERS
            )
        )

    blank = GetMessageClass(descriptor)()
    fields = {}
    for field in descriptor.fields:
        if rng.random() < 0.8 / (1 + depth):
            is_list = hasattr(getattr(blank, field.name), "extend")
            length = rng.choice([1, 2] if field.message_type else [1, 3, 130])
            fields[field.name] = [value(field) for _ in range(length)] if is_list else value(field)
    return fields


def encoded(value):
    if isinstance(value, list):
        return [encoded(item) for item in value]
    return value.SerializeToString() if hasattr(value, "SerializeToString") else value


@pytest.mark.parametrize("name", [*games.NAMES, "log", "play_service"])
def test_every_encoder_agrees_with_protobuf(name):
    module, rng = import_module(f"sixgun.v1._encode_{name}"), Random(1)
    untested = {
        key
        for key, value in vars(module).items()
        if inspect.isroutine(value) and value.__module__ == module.__name__
    }
    assert untested
    proto = import_module(f"sixgun.v1.{name}_pb2").DESCRIPTOR
    for descriptor in messages_in(proto.message_types_by_name.values()):
        words = re.findall("[A-Z][a-z]*", descriptor.full_name)
        function, kind = (
            "_".join(words).lower().removeprefix(f"{name}_"),
            GetMessageClass(descriptor),
        )
        if function == "event":
            for field in descriptor.fields:
                encode = getattr(module, f"event_{field.name}")
                untested.remove(f"event_{field.name}")
                for _ in range(20):
                    fields = random_fields(field.message_type, rng)
                    inner = GetMessageClass(field.message_type)(**fields)
                    if field.message_type.containing_type is descriptor:
                        ours = encode(**{key: encoded(value) for key, value in fields.items()})
                    else:
                        ours = encode(encoded(inner))
                    assert ours == encoded(kind(**{field.name: inner})), field.full_name
        elif function in untested:
            untested.remove(function)
            for _ in range(20):
                fields = random_fields(descriptor, rng)
                ours = getattr(module, function)(**{k: encoded(v) for k, v in fields.items()})
                assert ours == encoded(kind(**fields)), descriptor.full_name
    assert not untested


@pytest.mark.parametrize("size", [0, 120, 127, 128, 5000, 20_000])
def test_a_prefix_puts_a_body_in_nested_fields(size):
    record = LogRecord(voiding={"reason": "x" * size} if size else {}).SerializeToString()
    path = (5, 1) if size else (5,)
    assert FieldPrefix(*path).around(b"x" * size) == record
    assert FieldPrefix(*path, delimited=True).around(b"x" * size) == varint(len(record)) + record


def test_a_negative_number_is_refused():
    with pytest.raises(ValueError, match="negative"):
        import_module("sixgun.v1._encode_log").decision(seat=-1)
