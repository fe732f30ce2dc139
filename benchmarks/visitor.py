"""One person's requests to a real server, one at a time, with each wait recorded."""

import http.client
import json
import re
import time
from collections import defaultdict
from typing import Any
from urllib.parse import urlencode

from benchmarks.clients import HOST, RefusedError
from benchmarks.inputs import STUDY


class Visitor:
    def __init__(self, port: int) -> None:
        self._connection = http.client.HTTPConnection(HOST, port, timeout=60)
        self._headers: dict[str, str] = {}
        self.waits_ms: dict[str, list[float]] = defaultdict(list)

    def send(self, route: str, method: str, path: str, body: object = None) -> bytes:
        """A `body` that is text is sent as a form, and any other as JSON."""
        is_form = isinstance(body, str)
        kind = "application/x-www-form-urlencoded" if is_form else "application/json"
        payload = None if body is None else (body if is_form else json.dumps(body)).encode()
        start = time.perf_counter()
        self._connection.request(method, path, payload, self._headers | {"Content-Type": kind})
        reply = self._connection.getresponse()
        content = reply.read()
        self.waits_ms[route].append(1000 * (time.perf_counter() - start))
        if reply.status >= 400 or (method == "GET" and reply.status >= 300):
            raise RefusedError(f"{route}: {reply.status} {content[-500:]!r}")
        if cookie := reply.getheader("Set-Cookie"):
            self._headers["Cookie"] = cookie.partition(";")[0]
        return content

    def get(self, route: str, path: str) -> bytes:
        return self.send(route, "GET", path)

    def sign_in(self, name: str, password: str) -> None:
        self._read_form_token("Sign-in", "/admin/sign-in")
        form = urlencode({"name": name, "password": password})
        self.send("Signing in", "POST", "/admin/sign-in", form)
        self._read_form_token("Studies", "/admin/")

    def join(self, participant: str) -> tuple[str, dict[str, Any]]:
        """The listener's address, and their first step."""
        path, body = f"/api/studies/{STUDY}/listeners", {"participant": participant}
        joined = json.loads(self.send("Join", "POST", path, body))
        return f"/api/listeners/{joined['token']}", joined["step"]

    def answer(self, listener: str, step: dict[str, Any], route: str = "Answer") -> dict[str, Any]:
        body = {"value": 3 if step["choices"] else None}
        return json.loads(self.send(route, "PUT", f"{listener}/steps/{step['id']}", body))["step"]

    def close(self) -> None:
        self._connection.close()

    def _read_form_token(self, route: str, path: str) -> None:
        page = self.get(route, path).decode()
        self._headers["X-CSRFToken"] = re.findall(r'csrf-token" content="([^"]+)', page)[0]
