"""The real server, over real sockets."""

import gzip
import http.client
import json
import os
import re
import resource
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlencode

import pytest

from benchmarks.clients import HOST, Server
from evalapp.resources import bundled
from evalapp.services import accounts
from evalapp.web.app import MOST_REQUEST_BYTES
from evalapp.web.console.context import MOST_CONSOLE_BYTES
from tests.console.experimenter import NAME, PASSWORD
from tests.support import Lab

OPEN_FILES = 200
JOIN = "/api/studies/trial-run/listeners"
JSON = {"Content-Type": "application/json"}
FORWARDED = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "your.site"}
PROXY = "127.0.0.2"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with closing(Lab(tmp_path_factory.mktemp("server"))) as lab:
        lab.tones(sentences=1, systems=["a", "b"], seconds=20).build(systems=["a", "b"])
        accounts.add_account(lab.store, NAME, PASSWORD)
        yield lab


@pytest.fixture(scope="module")
def port(site):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES // 4, OPEN_FILES))

    with Server(site.data, "--trust-proxy", PROXY, preexec_fn=few_files) as server:
        yield server.port


def ask(port, method, path, body=None, headers=JSON, source=HOST):
    with closing(http.client.HTTPConnection(HOST, port, 20, (source, 0))) as connection:
        connection.request(method, path, body, headers)
        reply = connection.getresponse()
        reply.body = reply.read()
        return reply


def sign_in(port, name=NAME, password=PASSWORD, headers=(), source=HOST):
    page = ask(port, "GET", "/admin/sign-in")
    token = re.findall(rb'csrf-token" content="([^"]+)', page.body)[0]
    form = urlencode({"name": name, "password": password, "csrf_token": token})
    own = {"Content-Type": "application/x-www-form-urlencoded"} | cookie(page)
    return ask(port, "POST", "/admin/sign-in", form, own | dict(headers), source)


def cookie(reply):
    return {"Cookie": reply.headers["Set-Cookie"].partition(";")[0]}


def clip_request(site):
    url = site.listener().skip_to("trial").step["audio"][0]["url"]
    return url, f"GET {url} HTTP/1.1\r\n\r\n".encode()


@pytest.mark.parametrize(
    "said", [b"", b"GET / HT", b"PUT / HTTP/1.1\r\nContent-Length: 9\r\n\r\n{"]
)
def test_slow_and_idle_connections_lock_nobody_out(port, said):
    with ExitStack() as stack:
        for _ in range(2 * OPEN_FILES):
            stack.enter_context(socket.create_connection((HOST, port))).sendall(said)
        assert ask(port, "POST", JOIN, "{}").status == 201


def test_clients_who_never_read_hold_no_thread(site, port):
    _, request = clip_request(site)
    with ExitStack() as stack:
        for _ in range(20):
            stack.enter_context(socket.create_connection((HOST, port))).sendall(request * 60)
        assert {ask(port, "GET", "/health").status for _ in range(60)} == {200}


def test_a_slow_reader_gets_whole_clips_on_one_connection(site, port):
    url, request = clip_request(site)
    with socket.socket() as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1000)
        client.settimeout(20)
        client.connect((HOST, port))
        for _ in range(3):
            client.sendall(request)
            reply = http.client.HTTPResponse(client)
            reply.begin()
            assert reply.read() == site.client.get(url).data


def test_a_request_past_the_limit_is_refused_in_words(port):
    full = b"{}".ljust(MOST_REQUEST_BYTES)
    assert ask(port, "POST", JOIN, full).status == 201
    announced = JSON | {"Content-Length": MOST_REQUEST_BYTES + 1}
    for body, headers in [
        (None, announced),
        (None, announced | {"Expect": "100-continue"}),
        (full * 80, JSON),
        (iter([full, b" "]), JSON),
    ]:
        reply = ask(port, "POST", JOIN, body, headers)
        assert reply.status == 413
        assert "256 KB" in json.loads(reply.body)["message"]


def test_only_a_signed_in_console_may_send_more(port):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    signed_in = form | cookie(sign_in(port))
    for headers, size in (form, MOST_REQUEST_BYTES), (signed_in, MOST_CONSOLE_BYTES):
        assert ask(port, "POST", "/admin/sign-in", b"a" * size, headers).status == 400
        announced = headers | {"Content-Length": size + 1}
        assert ask(port, "POST", "/admin/sign-in", None, announced).status == 413


def test_only_the_named_proxy_is_believed(port):
    for source, secure in (HOST, False), (PROXY, True):
        reply = sign_in(port, headers=FORWARDED, source=source)
        assert ("Secure" in reply.headers["Set-Cookie"]) == secure
        headers = FORWARDED | cookie(reply)
        page = ask(port, "GET", "/admin/studies/trial-run", None, headers, source)
        assert (b"https://your.site/s/trial-run" in page.body) == secure


def test_sign_in_is_throttled_by_the_clients_address(port):
    def guess(client, source=PROXY):
        return sign_in(port, "nobody", headers={"X-Forwarded-For": client}, source=source).status

    assert [guess(f"192.0.2.{n}, 127.0.0.1") for n in range(6)] == [422] * 5 + [429]
    assert guess("192.0.2.1") == 422
    assert guess("192.0.2.1", source=HOST) == 429


def wait_for_workers(pid):
    """A worker that has started up has lowered its priority."""
    lists = Path(f"/proc/{pid}").glob("task/*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    workers = [
        n for n in children if "resource_tracker" not in Path(f"/proc/{n}/cmdline").read_text()
    ]
    assert workers
    for worker in workers:
        for _ in range(3000):
            if os.getpriority(os.PRIO_PROCESS, worker) > os.getpriority(os.PRIO_PROCESS, pid):
                break
            time.sleep(0.01)


@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT)]
)
def test_a_signal_ends_the_server_and_its_workers_quietly(site, send, number):
    with Server(site.data, stderr=subprocess.PIPE, start_new_session=True) as server:
        reply, pid = sign_in(server.port, headers=FORWARDED), server.process.pid
        assert "Secure" not in reply.headers["Set-Cookie"]
        ask(server.port, "GET", "/admin/studies/trial-run/results", headers=cookie(reply))
        wait_for_workers(pid)
        with socket.create_connection((HOST, server.port)):
            send(pid, number)
            # This returns only when every process that shares the pipe has ended.
            _, complaints = server.process.communicate(timeout=30)
        assert (server.process.returncode, complaints) == (0, "")


def test_static_files_are_compressed_and_kept_until_they_change(site):
    [url] = re.findall(r'"(/static/\w+/listen.css)"', site.client.get("/").text)
    plain, small = (site.client.get(url, headers={"Accept-Encoding": way}) for way in ("", "gzip"))
    assert gzip.decompress(small.data) == plain.data
    assert plain.data == (bundled("static") / "listen.css").read_bytes()
    assert "immutable" in small.headers["Cache-Control"]
    assert site.client.get("/static/older/listen.css").headers["Cache-Control"] == "no-store"
    assert site.client.get(url.replace("listen.css", "../pyproject.toml")).status_code == 404


@pytest.mark.parametrize(
    ("option", "text", "remedy"),
    [
        ("--prefix", "/a b", "/listening"),
        ("--prefix", "/a/../b", "/listening"),
        ("--trust-proxy", "*", "IP address"),
        ("--site", "https://your.site/listening", "--prefix"),
        ("--site", "https://your.site", "--trust-proxy"),
    ],
)
def test_a_wrong_option_names_the_remedy(lab, option, text, remedy):
    assert remedy in lab.run("serve", option, text, fails=True)
