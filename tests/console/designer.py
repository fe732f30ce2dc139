"""Someone on a study's Design tab, who sends what its script does."""

import html
import re
import tomllib

from tests.console.sender import InlineWorkers, upload, wav


def uploaded(console, name="outputs", folders=("one", "two"), sentences=4, seconds=0.1, **changes):
    """`changes` replace a file, as in `one_s01=b""`, or with None leave it out."""
    console.client.application.extensions["workers"] = InlineWorkers()
    content = wav(seconds)
    files = {
        f"{name}/{folder}/s{n:02}.wav": changes.get(f"{folder}_s{n:02}", content)
        for folder in folders
        for n in range(1, sentences + 1)
    }
    return upload(console, {path: own for path, own in files.items() if own is not None})["upload"]


class Designer:
    def __init__(self, console, reply):
        assert reply.status_code == 303, reply.text
        self.console, self.url = console, reply.location
        self.page = console.get(self.url).text
        self.version = re.search(r'data-version="(\w+)"', self.page)[1]
        self.text = console.get(self.url.replace("/design", "/study.toml")).text

    @classmethod
    def of_upload(cls, console, name, kind="systems"):
        return cls(console, console.post("/admin/new", upload=name, kind=kind))

    @property
    def keys(self):
        return tomllib.loads(self.text)

    def change(self, entries=None, action=None):
        lists = {k: [v] if isinstance(v, str) else v for k, v in (entries or {}).items()}
        body = {"text": self.text, "entries": lists, "action": action}
        reply = self.console.send(f"{self.url}/form", json=body)
        assert reply.status_code == 200, reply.text
        self.text, self.page = reply.json["text"], reply.json["html"]
        return self

    def review(self):
        reply = self.console.send(f"{self.url}/review", json={"text": self.text})
        return " ".join(html.unescape(re.sub("<[^>]+>", "", reply.json["html"])).split())

    def save(self, **options):
        body = {"text": self.text, "version": self.version} | options
        reply = self.console.send(self.url, json=body)
        self.version = reply.json.get("version", self.version)
        return reply
