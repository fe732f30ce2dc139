import os
import resource
import signal
import subprocess
from contextlib import ExitStack

import numpy as np
import pytest

from evalapp.errors import StudyError
from evalapp.services.build import build_draft
from evalapp.services.console.build_jobs import cancel_build
from evalapp.services.console.build_keeper import turns
from evalapp.services.console.cards import study_card
from evalapp.services.console.job_files import RUNNING, Job, JobFiles
from evalapp.store import drafts
from tests.console.drafting import save_draft, wait_for
from tests.support import tone, write

STUDY = "/admin/studies/trial-run"


def worker_of(lab, name="trial-run"):
    return wait_for(lab, lambda card: card.job.pid, name).job.pid


def test_a_build_that_dies_says_how_and_can_be_run_again(lab, console):
    save_draft(lab)
    peaky = tone(1020, 1, amplitude=0.02)
    peaky[np.argmax(peaky)] = 0.4
    write(lab.store.uploads / "tones/kestrel/s01.wav", peaky)
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    with lab.store.audio.gate():  # so that no build gets to its end
        console.post(f"{STUDY}/build")
        os.kill(worker_of(lab), signal.SIGSEGV)
        assert wait_for(lab).status == "failed"
        assert "crashed (Segmentation fault" in console.get(STUDY).text

        console.post(f"{STUDY}/build")
        os.killpg(os.getpgid(worker_of(lab)), signal.SIGKILL)  # as when the machine restarts
        assert wait_for(lab).status == "failed"
        assert "was interrupted" in console.get(STUDY).text

    assert console.post(f"{STUDY}/build").location == STUDY
    assert "<progress" in console.get(f"{STUDY}/build").json["html"]
    card = wait_for(lab)
    assert (card.status, card.by_command, card.unbuilt_changes) == ("ready", False, False)
    assert console.get(f"{STUDY}/build").json == {"reload": True}
    page = console.get(STUDY).text
    assert "the peak of tones/kestrel/s01.wav" in page
    assert str(lab.folder) not in page


def test_a_failure_names_the_upload_and_no_path_of_the_server(lab, console):
    save_draft(lab)
    (lab.store.uploads / "tones/plover/s02.wav").write_text("not audio")
    console.post(f"{STUDY}/build")
    assert wait_for(lab).status == "failed"
    page = console.get(STUDY).text
    assert "tones/plover/s02.wav" in page
    assert str(lab.folder) not in page

    with lab.store.write() as connection:  # as renaming does
        drafts.remove(connection, "trial-run")
    cancel_build(lab.store, "trial-run")
    save_draft(lab)
    assert study_card(lab.store, "trial-run").status == "draft"


def test_builds_queue_run_at_low_priority_and_stop_when_cancelled_or_deleted(lab, console):
    for name in "trial-run", "later":
        save_draft(lab, name)
    (lab.data / "jobs").mkdir()
    with ExitStack() as held:
        first, *_ = [held.enter_context(turn) for turn in turns(lab.data)]
        console.post(f"{STUDY}/build")
        console.post("/admin/studies/later/build")
        assert "Waiting for its turn" in console.get(STUDY).text
        with lab.store.audio.gate():
            first.release()
            worker = worker_of(lab)
            assert os.getpriority(os.PRIO_PROCESS, worker) > os.getpriority(os.PRIO_PROCESS, 0)
            assert study_card(lab.store, "later").job.stage == "queued"
            console.post(f"{STUDY}/build/cancel")
        console.post("/admin/studies/later/delete", name="later")
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)
    assert study_card(lab.store, "trial-run").status == "draft"
    assert "was cancelled" in console.get(STUDY).text
    assert JobFiles.of(lab.data, "later").read() is None


def test_cancel_leaves_alone_a_process_that_has_a_dead_builds_id(lab, console):
    save_draft(lab)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        JobFiles.of(lab.data, "trial-run").write(Job(RUNNING, 0, pid=bystander.pid))
        assert console.post(f"{STUDY}/build/cancel").status_code == 303
    assert bystander.returncode == 0
    assert study_card(lab.store, "trial-run").status == "failed"


def test_a_draft_reaches_only_uploads(lab):
    text = save_draft(lab, systems='a = { folder = "../../kestrel" }')
    with pytest.raises(StudyError, match="not in the uploaded audio"):
        build_draft(lab.store, "trial-run", text, progress=None)


def test_a_study_waits_to_be_opened_unless_a_command_builds_it(lab, console):
    text = save_draft(lab, top='[recruiting]\nstate = "open"')
    build_draft(lab.store, "trial-run", text, progress=None)
    refusal = lab.client.post("/api/studies/trial-run/listeners", json={})
    assert (refusal.status_code, "not open yet" in refusal.text) == (403, True)
    assert "not open yet" in lab.client.get("/s/trial-run").text

    (lab.store.uploads / "same.toml").write_text(text)
    assert "up to date" in lab.run("build", lab.store.uploads / "same.toml")
    assert study_card(lab.store, "trial-run").status == "open"
    assert "not built" not in console.get(STUDY).text

    lab.build("seed = 2")
    assert "built by a command" in console.get(STUDY).text
    build_draft(lab.store, "trial-run", text, progress=None)
    assert study_card(lab.store, "trial-run").status == "open"
