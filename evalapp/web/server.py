"""Running the site on waitress."""

import logging
import os
import socket

import waitress

from evalapp.errors import StudyError
from evalapp.store.engine import Store
from evalapp.web.app import create_app
from evalapp.web.console.context import MOST_CONSOLE_BYTES

THREADS = 8
# Windows has only select(), which watches 512 sockets at most.
MOST_CONNECTIONS = 500 if os.name == "nt" else 900
IDLE_SECONDS = 30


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


def run(store: Store, listening: socket.socket) -> None:
    # A short queue is normal when many answer at once, and waitress would log each request in it.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    waitress.create_server(
        create_app(store),
        sockets=[listening],
        threads=THREADS,
        connection_limit=MOST_CONNECTIONS,
        channel_timeout=IDLE_SECONDS,
        max_request_body_size=MOST_CONSOLE_BYTES + 1,  # waitress refuses a body of this size
        asyncore_use_poll=True,
        ident="evalapp",
    ).run()
