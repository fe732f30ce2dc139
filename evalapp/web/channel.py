"""One client's connection: waitress's, made cheap while idle and strict about size."""

import copy
import socket
import time
from collections.abc import Callable
from selectors import EVENT_READ, EVENT_WRITE
from typing import Any

from waitress.adjustments import Adjustments
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import RequestEntityTooLarge

BodyLimit = Callable[[str, str], int]
"""The most bytes that a request may send, from its path and its Cookie header."""

_PAST_EVERY_LIMIT = str(2**62)


class Channel(HTTPChannel):  # type: ignore[misc]
    watched = 0
    """The events that the server's selector reports for this socket."""
    close_when_flushed: bool
    draining = False
    """A request was too large, and the rest of it is being thrown away."""

    def __init__(self, server: Any, *arguments: Any, **options: Any) -> None:
        self.asked_at_s = time.time()
        super().__init__(_ServerOf(self, server), *arguments, **options)

    @property
    def wanted(self) -> int:
        return EVENT_WRITE if self.writable() else EVENT_READ if self.readable() else 0

    def has_news(self) -> bool:
        """Whether the client has sent something that is not yet read."""
        try:
            return bool(self.socket.recv(1, socket.MSG_PEEK))
        except OSError:
            return False

    def parser_class(self, adj: Adjustments) -> "_Request":
        return _Request(adj, self)

    def add_channel(self, map: object = None) -> None:
        super().add_channel(map)
        self.server.watch(self, EVENT_READ)

    def del_channel(self, map: object = None) -> None:
        self.server.watch(self, 0)
        super().del_channel(map)

    def received(self, data: bytes) -> bool:
        return not self.draining and super().received(data)

    def service(self) -> None:
        self.asked_at_s = time.time()
        if self.total_outbufs_len:
            # Replies would pile up, and then hold a thread, for one who asks and never reads.
            self.requests[0].headers["CONNECTION"] = "close"
        super().service()

    def handle_write(self) -> None:
        if self.draining and self.close_when_flushed and not self.total_outbufs_len:
            # To close on unread data resets the connection, and the client would miss the reply.
            self.close_when_flushed = False
            self.socket.shutdown(socket.SHUT_WR)
        else:
            super().handle_write()

    def _flush_some(self, do_close: bool = True) -> bool:
        sent = super()._flush_some(do_close)
        if not self.total_outbufs_len and getattr(self.outbufs[-1], "buf", None) is not None:
            # Or each idle connection would keep the last clip that it sent.
            self.outbufs[-1].close()
            self.outbufs[-1] = OverflowableBuffer(self.adj.outbuf_overflow)
        return sent


class _ServerOf:
    """The server as one channel sees it, since waitress's wake-up call does not say who calls."""

    def __init__(self, channel: Channel, server: Any) -> None:
        self._channel, self._server = channel, server

    def __getattr__(self, name: str) -> Any:
        return getattr(self._server, name)

    def pull_trigger(self) -> None:
        if self._channel.wanted != self._channel.watched:
            self._server.wake_for(self._channel)


class _Request(HTTPRequestParser):  # type: ignore[misc]
    """One that is too large goes to the app at once, with no body, to be refused in its words."""

    adj: Adjustments
    error: object
    body_rcv: object

    def __init__(self, adj: Adjustments, channel: Channel) -> None:
        super().__init__(adj)
        self._channel = channel

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.chunked or self.content_length >= self.adj.max_request_body_size:
            limit = self._channel.server.body_limit(self.path, self.headers.get("COOKIE", ""))
            self.adj = copy.copy(self.adj)
            self.adj.max_request_body_size = limit + 1

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        if not isinstance(self.error, RequestEntityTooLarge):
            return consumed
        self.close()
        self.error = self.body_rcv = None
        self.expect_continue = False
        self.headers.update(CONTENT_LENGTH=_PAST_EVERY_LIMIT, CONNECTION="close")
        self._channel.draining = True
        return len(data)
