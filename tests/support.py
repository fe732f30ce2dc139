"""An experimenter and a listener, who use the product only as people do."""

import io
import os
import re
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from functools import cached_property
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import soundfile
from click.testing import CliRunner

from evalapp.cli import main
from evalapp.store.engine import Store
from evalapp.web.app import create_app

SYSTEMS = ("kestrel", "plover", "wagtail")
VOICES = (*SYSTEMS, "source", "target")
SPEAKERS_HZ = {"ann": 200, "bea": 212, "cat": 230, "dan": 104, "eli": 112}
MARKER_HZ = 7000

on_both_databases = pytest.mark.parametrize("database", ["sqlite", "postgresql"], indirect=True)


def unavailable(reason):
    (pytest.fail if os.environ.get("EVALAPP_TEST_STRICT") else pytest.skip)(reason)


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
    return VOICES[system - 1], f"s{sentence // 20:02}"


def is_low_passed(wav):
    samples, rate = soundfile.read(io.BytesIO(wav))
    spectrum = np.abs(np.fft.rfft(samples, rate))
    return spectrum[MARKER_HZ] < spectrum.max() / 100


def speaker_of(wav):
    return min(SPEAKERS_HZ, key=lambda name: abs(SPEAKERS_HZ[name] - pitch_of(wav)))


def toml_tests(*tables):
    """Each is a type, then that test's other lines."""
    return "".join(
        f'[[tests]]\ntype = "{kind}"\n{rest}\n'
        for kind, _, rest in (t.partition("\n") for t in tables)
    )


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
                samples += tone(MARKER_HZ, seconds) / 4
                write(self.folder / system / f"s{sentence:02}.wav", samples)
        return self

    def voices(self, sentences=4, speakers=SPEAKERS_HZ):
        """A corpus of buzzes with a known F0, and its `[corpus]` table."""
        for speaker, hz in speakers.items():
            for sentence in range(1, sentences + 1):
                path = self.folder / "corpus" / speaker / f"s{sentence:02}.wav"
                write(path, sum(tone(hz * n, 0.2 + sentence / 100) / n for n in range(1, 15)))
                path.with_suffix(".txt").write_text(f"Sentence {sentence}.")
        return '[corpus]\npath = "corpus"\n'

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

    def export(self, *options, name="trial-run", report=False):
        """A reader of the exported tables. Drawing the report takes most of an export's time."""
        out = self.folder / f"export-{len(list(self.folder.glob('export-*')))}"
        undrawn = patch("evalapp.services.export.report_files", return_value={})
        with nullcontext() if report else undrawn:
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

    def serve(self, port=0, command="serve", data=None):
        """Start the real server in its own process, and return its address."""
        words = ["-m", "evalapp", command, "--port", str(port), "--data", str(data or self.data)]
        self.server = subprocess.Popen([sys.executable, *words], stdout=subprocess.PIPE, text=True)
        for line in self.server.stdout:
            if found := re.search(r"Serving at (http://127\.0\.0\.1:(\d+))", line):
                self.port = int(found[2])
                return found[1]
        raise AssertionError("the server did not start")

    @contextmanager
    def full_disk(self):
        """The running server can write no file past its first byte."""
        if sys.platform != "linux":
            unavailable("only Linux can limit another process")
        import resource

        before = resource.prlimit(self.server.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(self.server.pid, resource.RLIMIT_FSIZE, (1, before[1]))
        yield
        resource.prlimit(self.server.pid, resource.RLIMIT_FSIZE, before)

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
        if value is ... and self.step["choices"]:
            value = self.step["choices"][0]["value"]
        elif value is ...:
            value = {f["name"]: 100 for f in self.step["fields"] if f["type"] == "slider"} or None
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
