"""An experimenter and a listener, who use the product only as people do."""

import io
import os
import re
import subprocess
import sys
from functools import cached_property

import numpy as np
import pandas as pd
import pytest
import soundfile
from click.testing import CliRunner

from evalapp.cli import main
from evalapp.store.engine import Store
from evalapp.web.app import create_app

SYSTEMS = ("kestrel", "plover", "wagtail")


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def tone(hz, seconds=0.15, rate=16000, amplitude=0.1):
    return amplitude * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)


def write(path, samples, rate=16000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path


def pitch_of(wav):
    samples, rate = soundfile.read(io.BytesIO(wav))
    return int(np.abs(np.fft.rfft(samples, rate)).argmax())


def identify(wav):
    """The system and sentence of a clip of `Lab.tones`, from nothing but its sound."""
    system, sentence = divmod(round(pitch_of(wav) / 20) * 20, 1000)
    return SYSTEMS[system - 1], f"s{sentence // 20:02}"


class Lab:
    """A working folder, with the commands run in it."""

    def __init__(self, folder):
        self.folder = folder
        self.data = folder / "data"
        self.server = None

    def tones(self, sentences=4, systems=SYSTEMS, seconds=0.15):
        for index, system in enumerate(systems, start=1):
            for sentence in range(1, sentences + 1):
                samples = tone(1000 * index + 20 * sentence, seconds)
                write(self.folder / system / f"s{sentence:02}.wav", samples)
        return self

    def study(self, top="", tests='[[tests]]\ntype = "mos"', systems=SYSTEMS, name="trial-run"):
        if not isinstance(systems, str):
            systems = "\n".join(f'{system} = {{ folder = "{system}" }}' for system in systems)
        path = self.folder / "study.toml"
        path.write_text(f'name = "{name}"\n{top}\n[systems]\n{systems}\n{tests}\n', "utf-8")
        return path

    def build(self, *args, **options):
        return self.run("build", self.study(*args, **options))

    def refusal(self, *args, **options):
        return self.run("build", self.study(*args, **options), fails=True)

    def run(self, *arguments, fails=False):
        words = [*map(str, arguments), "--data", str(self.data)]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.output

    def export(self, *options, name="trial-run"):
        """A reader of the exported tables."""
        out = self.folder / f"export-{len(list(self.folder.glob('export-*')))}"
        self.run("export", name, "--out", out, *options)
        text = dict.fromkeys(["listener", "sentence", "plays"], str)
        return lambda table: pd.read_csv(out / f"{table}.csv", dtype=text)

    @cached_property
    def store(self):
        return Store(self.data)

    @cached_property
    def client(self):
        return create_app(self.store).test_client()

    def listener(self, name="trial-run", **body):
        return Listener(self.client, name, body)

    def serve(self, port=0, command="serve"):
        """Start the real server in its own process, and return its address."""
        words = ["-m", "evalapp", command, "--port", str(port), "--data", str(self.data)]
        self.server = subprocess.Popen([sys.executable, *words], stdout=subprocess.PIPE, text=True)
        for line in self.server.stdout:
            if found := re.search(r"Serving at (http://127\.0\.0\.1:(\d+))", line):
                self.port = int(found[2])
                return found[1]
        raise AssertionError("the server did not start")

    def kill(self):
        self.server.kill()
        self.server.communicate()
        self.server = None

    def close(self):
        if self.server:
            self.kill()
        if "store" in vars(self):
            self.store.close()


class Listener:
    """A client of the listener API, which keeps every reply in `received`."""

    def __init__(self, client, name, body):
        self.client = client
        self.received = []
        reply = self.call("POST", f"/api/studies/{name}/listeners", body)
        assert reply.status_code == 201, reply.text
        self.token, self.step = reply.json["token"], reply.json["step"]

    def call(self, method, path, body=None):
        self.received.append(self.client.open(path, method=method, json=body))
        return self.received[-1]

    def put(self, value, step=None, **details):
        path = f"/api/listeners/{self.token}/steps/{(step or self.step)['id']}"
        return self.call("PUT", path, {"value": value} | details)

    def hear(self, index=0):
        reply = self.call("GET", self.step["audio"][index]["url"])
        assert reply.status_code == 200
        return reply.data

    def answer(self, value=..., **details):
        if value is ...:
            value = self.step["choices"][0]["value"] if self.step["choices"] else None
        reply = self.put(value, **details)
        assert reply.status_code == 200, reply.text
        self.step = reply.json["step"]

    def skip_to(self, kind="trial"):
        while self.step["kind"] != kind:
            self.answer()
        return self

    def trials(self):
        """Yields at each trial, for the caller to answer."""
        while self.step["kind"] != "done":
            if self.step["kind"] == "trial":
                yield self.step
            else:
                self.answer()
