"""The channel and token that all queries share, and the three ways to make a call."""

from collections.abc import Iterator
from queue import SimpleQueue
from typing import Any, Protocol, Self, TypeVar

import grpc

from sixgun.client._address import Address
from sixgun.client._endpoint import CaFile, bearer, find_endpoint, given_token
from sixgun.client._errors import combine, is_final, translate
from sixgun.v1.ladder_service_pb2 import ListLaddersRequest
from sixgun.v1.ladder_service_pb2_grpc import LadderServiceStub


class _Paged(Protocol):
    page_token: str


class _Page(Protocol):
    next_page_token: str


Request = TypeVar("Request")
Response = TypeVar("Response")
Paged = TypeVar("Paged", bound=_Paged)
Page = TypeVar("Page", bound=_Page)


class Connection:
    """The base of `Client`'s parts, each of which holds the calls of one service."""

    def __init__(
        self,
        server: str | None = None,
        *,
        token: str | None = None,
        ca: CaFile = None,
        timeout: float = 30,
    ) -> None:
        self._endpoint = find_endpoint(server, ca)
        token, login = given_token(token), self._endpoint.login
        if token is None:
            token = login.token or next(iter(login.bots.values()), "") if login else ""
        self._metadata = bearer(token)
        self._timeout = timeout
        self._address, self._channel = self._choose_address()

    @property
    def server(self) -> str:
        return str(self._address)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _choose_address(self) -> tuple[Address, grpc.Channel]:
        """Of several addresses, take the one that answers a small query first."""
        channels = {each: self._endpoint.channel(each) for each in self._endpoint.addresses}
        if len(channels) == 1:
            return channels.popitem()
        finished: SimpleQueue[Any] = SimpleQueue()
        probes, errors = {}, []
        try:
            for address, channel in channels.items():
                probe = LadderServiceStub(channel).ListLadders.future(
                    ListLaddersRequest(), metadata=self._metadata, timeout=self._timeout
                )
                probes[probe] = address
                probe.add_done_callback(finished.put)
            for _ in probes:
                probe = finished.get()
                address, failure = probes[probe], probe.exception()
                if isinstance(failure, grpc.RpcError):
                    errors.append(translate(failure, address))
                if failure is None or is_final(errors[-1]):
                    return address, channels.pop(address)
            raise combine(errors)
        finally:
            for channel in channels.values():
                channel.close()

    def _call(
        self, method: "grpc.UnaryUnaryMultiCallable[Request, Response]", request: Request
    ) -> Response:
        try:
            return method(request, metadata=self._metadata, timeout=self._timeout)
        except grpc.RpcError as error:
            raise translate(error, self._address) from None

    def _pages(
        self, method: "grpc.UnaryUnaryMultiCallable[Paged, Page]", request: Paged
    ) -> Iterator[Page]:
        """Yield each page, fetching it only when the one before has been used."""
        while True:
            page = self._call(method, request)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def _stream(
        self, method: "grpc.UnaryStreamMultiCallable[Request, Response]", request: Request
    ) -> Iterator[Response]:
        """Yield a stream's responses, with no deadline. Closing the iterator cancels the call."""
        call = method(request, metadata=self._metadata)
        try:
            yield from call
        except grpc.RpcError as error:
            raise translate(error, self._address) from None
        finally:
            call.cancel()
