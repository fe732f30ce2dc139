"""Waitress's server with a loop whose work follows the requests, not the open connections.

Waitress's own loop asks every connection for its state on every turn, and at its limit admits
nobody. This one keeps its sockets in a selector, and makes room by closing those longest unused.
"""

import heapq
import selectors
import socket
import threading
import time
from collections import deque
from operator import attrgetter
from selectors import EVENT_READ
from typing import Any

from waitress import wasyncore
from waitress.server import TcpWSGIServer

from evalapp.web.channel import BodyLimit, Channel
from evalapp.web.static_files import STATIC_PATH

SWEEP_SECONDS = 2
DRAIN_SECONDS = 10
STOP_SECONDS = 3
_ACCEPTS_A_TURN = 64


class Server(TcpWSGIServer):  # type: ignore[misc]
    channel_class = Channel
    stopping = False

    def __init__(
        self, app: object, listening: socket.socket, body_limit: BodyLimit, **adjustments: Any
    ) -> None:
        self.body_limit = body_limit
        self._selector = selectors.DefaultSelector()
        self._woken: deque[Channel] = deque()
        self._instant: deque[Channel] = deque()
        self._thread = threading.current_thread()
        about = listening.family, listening.type, listening.proto, listening.getsockname()
        super().__init__(app, {}, _sock=listening, sockinfo=about, bind_socket=False, **adjustments)
        for own in self, self.trigger:
            self._selector.register(own._fileno, EVENT_READ, own)

    def run(self) -> None:
        """Serve until `stop`, and then give the requests under way a moment to end."""
        sweep_at_s = 0.0
        while not self.stopping:
            self._turn(SWEEP_SECONDS)
            if (now_s := time.time()) > sweep_at_s:
                self._close_stalled(now_s)
                sweep_at_s = now_s + SWEEP_SECONDS
        self._selector.unregister(self._fileno)
        self.socket.close()
        deadline_s = time.monotonic() + STOP_SECONDS
        while time.monotonic() < deadline_s and any(
            channel.requests or channel.total_outbufs_len for channel in self._channels()
        ):
            self._turn(0.02)
        for channel in self._channels():
            channel.handle_close()
        self.task_dispatcher.shutdown(timeout=1)

    def stop(self) -> None:
        self.stopping = True
        self.pull_trigger()

    def add_task(self, channel: Channel) -> None:
        # A file from memory takes less time to send than to hand to a worker.
        path = getattr(channel.requests[0], "path", "").removeprefix(self.adj.url_prefix)
        if path.startswith(STATIC_PATH) and threading.current_thread() is self._thread:
            self._instant.append(channel)
        else:
            super().add_task(channel)

    def wake_for(self, channel: Channel) -> None:
        """Have the loop look at this channel again. For any thread."""
        self._woken.append(channel)
        self.pull_trigger()

    def watch(self, channel: Channel, events: int) -> None:
        if channel.watched:
            self._selector.unregister(channel._fileno)
        channel.watched = events
        if events:
            self._selector.register(channel._fileno, events, channel)

    def _turn(self, timeout_s: float) -> None:
        for key, events in self._selector.select(timeout_s):
            if key.data is self:
                self._admit()
            elif key.data is self.trigger:
                self.trigger.handle_read()
            else:
                self._attend(key.data, events)
        while self._instant:
            self._instant.popleft().service()
        while self._woken:
            self._update(self._woken.popleft())

    def _attend(self, channel: Channel, events: int) -> None:
        if channel.socket is not None and events & channel.wanted:
            (wasyncore.read if events & EVENT_READ else wasyncore.write)(channel)
            # Clients seldom speak while they wait, so leaving the watch on saves the worker a call.
            if events & EVENT_READ and not channel.wanted:
                return
        self._update(channel)

    def _update(self, channel: Channel) -> None:
        # Asked again after each change, as a worker that ended meanwhile saw the old watch.
        while channel.socket is not None and (wanted := channel.wanted) != channel.watched:
            self.watch(channel, wanted)

    def _admit(self) -> None:
        for _ in range(_ACCEPTS_A_TURN):
            if len(self.active_channels) >= self.adj.connection_limit and not self._make_room():
                time.sleep(0.005)  # every connection waits for a worker, who needs the interpreter
                return
            before = len(self.active_channels)
            self.handle_accept()
            if len(self.active_channels) == before:
                return

    def _make_room(self) -> bool:
        # By the last whole request, so that sending a byte now and then keeps no place.
        unused = [channel for channel in self._channels() if not channel.requests]
        count = self.adj.connection_limit // 50 + 1
        for channel in heapq.nsmallest(count, unused, attrgetter("asked_at_s")):
            if channel.has_news():
                self._attend(channel, EVENT_READ)
            if not channel.requests:
                channel.handle_close()
        return len(self.active_channels) < self.adj.connection_limit

    def _close_stalled(self, now_s: float) -> None:
        cutoff_s = now_s - self.adj.channel_timeout
        for channel in self._channels():
            if channel.draining and not channel.requests:
                stalled = channel.asked_at_s < now_s - DRAIN_SECONDS
            else:
                its_turn = channel.total_outbufs_len or not channel.requests
                stalled = its_turn and channel.last_activity < cutoff_s
            if stalled:
                channel.handle_close()

    def _channels(self) -> list[Channel]:
        return list(self.active_channels.values())
