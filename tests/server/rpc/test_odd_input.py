"""Every field of every call, set in turn to what no client should send."""

from datetime import UTC, datetime, timedelta

import grpc
import pytest
from google.protobuf.descriptor import FieldDescriptor as Field

from sixgun_server.config import LadderConfig
from sixgun_server.services.paging import page_token
from tests.server.accounts.test_access import aimed, served_methods
from tests.server.nodes import bearer, reason_of, running_node

LARGEST = (1 << 63) - 1
TEXTS = ["", "a\0b", "\u202e\U0001f920İ", "%'\"\\", "x" * 20_000]
TOKENS = [
    page_token(*key)
    for key in ([LARGEST], ["\0"], [LARGEST, "a"], [LARGEST, "main", LARGEST], [1, "\ud800", 1])
]
NUMBERS = {
    Field.CPPTYPE_INT32: [-(1 << 31), (1 << 31) - 1],
    Field.CPPTYPE_UINT32: [0, (1 << 32) - 1],
    Field.CPPTYPE_INT64: [-LARGEST, LARGEST],
    Field.CPPTYPE_UINT64: [0, (1 << 64) - 1],
    Field.CPPTYPE_ENUM: [99],
    Field.CPPTYPE_BOOL: [True],
}


def spoilt(request):
    """Copies of a request, each with one field changed, and that field's name."""
    for field in request.DESCRIPTOR.fields:
        held = getattr(request, field.name)
        if field.message_type and field.message_type.GetOptions().map_entry:
            changes = [(field.name, {text: text}) for text in TEXTS]
        elif field.message_type and hasattr(held, "add"):
            element = aimed(field.message_type, {"id": "1"})
            changes = [(f"{field.name}.{name}", [inner]) for name, inner in spoilt(element)]
        elif field.message_type:
            changes = [(f"{field.name}.{name}", inner) for name, inner in spoilt(held)]
        else:
            texts = TEXTS + TOKENS * (field.name == "page_token")
            if field.type == field.TYPE_BYTES:
                texts = [text.encode() for text in texts]
            changes = [(field.name, value) for value in NUMBERS.get(field.cpp_type, texts)]
        for name, value in changes:
            copy = type(request)()
            copy.CopyFrom(request)
            copy.ClearField(field.name)
            listed = hasattr(held, "append") and not field.message_type
            copy.MergeFrom(type(request)(**{field.name: [value, "x"] if listed else value}))
            yield name, copy


@pytest.fixture
def server_config(server_config):
    ladder = LadderConfig(game="gunslingers", house_bots=[], clock="600+0")
    unpaced = server_config.limits.model_copy(
        update={"account_changes_per_minute": 1000, "calls_per_second": 10_000}
    )
    return server_config.model_copy(update={"ladders": {"main": ladder}, "limits": unpaced})


async def test_no_field_of_any_call_can_make_the_server_fail(server_config):
    async with running_node(server_config) as here:
        ann, bob = await here.author("ann"), await here.author("bob")
        tomorrow = datetime.now(UTC) + timedelta(days=1)
        await here.admin.create_tournament("cup", "main", matches_per_pairing=2, closes=tomorrow)
        targets = {
            "match_id": await here.play_match(ann, bob),
            "invite_code": (await here.admin.invite(100, None, "")).code,
            "ladder": "main",
            "tournament": "cup",
            "name": "plate",
            "owner": "bob",
            "bot": "bob-bot",
            "reason": "why not",
            "matches_per_pairing": 2,
        }
        await here.leaderboard()

        async def reason(method, request, token):
            path = f"/{method.containing_service.full_name}/{method.name}"
            call = here.channel.unary_stream(path)
            try:
                async for _ in call(request.SerializeToString(), metadata=bearer(token)):
                    pass
            except grpc.aio.AioRpcError as error:
                return reason_of(error)
            return "ANSWERED"

        reasons = {}
        for method in await served_methods(here):
            usual = aimed(method.input_type, targets)
            for time in {"expire_time", "close_time"} & set(method.input_type.fields_by_name):
                getattr(usual, time).FromDatetime(tomorrow)
            for name, request in spoilt(usual):
                told = await reason(method, request, here.node.auth.admin_token())
                if told == "FORBIDDEN":
                    told = await reason(method, request, ann.owner_token)
                reasons.setdefault(told, set()).add(f"{method.name}.{name}")
    assert {why: reasons[why] for why in {"", "INTERNAL", "UNAVAILABLE"} & set(reasons)} == {}
    assert {"ANSWERED", "INVALID", "NOT_FOUND"} <= set(reasons)
