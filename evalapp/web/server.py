"""Running the site on waitress."""

import gc
import logging
import multiprocessing
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from evalapp.errors import StudyError
from evalapp.store.engine import Store
from evalapp.web.app import MOST_REQUEST_BYTES, body_limit, create_app
from evalapp.web.console import WARM_UP
from evalapp.web.loop import Server

THREADS = 16
"""Answers that wait together share a commit. With audio to send too, more threads gain nothing."""
MOST_CONNECTIONS = 8000
IDLE_SECONDS = 75
"""Longer than nginx keeps an unused connection, so that it never picks one that is closing."""
MOST_HEADER_BYTES = 32 * 1024
_BODY_BYTES_IN_MEMORY = 16 * 1024
_OWN_FILES = 4 * THREADS + 64
_FORWARDED = {"x-forwarded-for", "x-forwarded-host", "x-forwarded-proto"}


def listen_on(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise StudyError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port, or stop "
            "the program that uses it."
        ) from error


def address_of(listening: socket.socket) -> str:
    host, port = listening.getsockname()[:2]
    if host in {"0.0.0.0", "::"}:
        return f"http://{socket.gethostname()}:{port}"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def allow_open_files(wanted: int) -> int:
    """Raise this process's limit towards `wanted`, and return how many it may have of them."""
    if sys.platform == "win32":
        return min(wanted, 500 + _OWN_FILES)  # its select() watches 512 sockets at most
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard != resource.RLIM_INFINITY:
        wanted = min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(OSError, ValueError):  # macOS has a ceiling below the one that it reports
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            return wanted
        return soft
    return wanted


@contextmanager
def serving(
    store: Store, listening: socket.socket, *, prefix: str = "", proxy: str | None = None
) -> Iterator[Server]:
    """A server to `run`, which Ctrl+C or SIGTERM stops. Only `proxy` may speak for a client."""
    # A short queue is normal when many answer at once, and waitress would log each request in it.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    # A connection may need a second file, for a long body.
    files = allow_open_files(2 * MOST_CONNECTIONS + _OWN_FILES)
    app = create_app(store)
    app.config[WARM_UP] = True
    server = Server(
        app,
        listening,
        partial(body_limit, app),
        threads=THREADS,
        connection_limit=min(MOST_CONNECTIONS, max(files - _OWN_FILES, files // 2)),
        backlog=MOST_CONNECTIONS,
        channel_timeout=IDLE_SECONDS,
        max_request_header_size=MOST_HEADER_BYTES,
        max_request_body_size=MOST_REQUEST_BYTES + 1,  # waitress refuses a body of this size
        inbuf_overflow=_BODY_BYTES_IN_MEMORY,
        recv_bytes=64 * 1024,
        url_prefix=prefix,
        ident="evalapp",
        **({"trusted_proxy": proxy, "trusted_proxy_headers": _FORWARDED} if proxy else {}),
    )
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: server.stop())
    gc.freeze()  # a full collection would walk every imported module while all listeners wait
    try:
        yield server
    finally:
        # The console's pools would wait for their jobs, which may take minutes and can be redone.
        for worker in multiprocessing.active_children():
            worker.kill()
        app.extensions["workers"].close()
