import os
import signal
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing

import pytest

from evalapp.services.console.workers import Workers


def test_a_page_does_not_wait_for_an_upload_and_ctrl_c_ends_one_quietly(capfd):
    with closing(Workers(count=1)) as workers:
        pid = workers.submit("os:getpid", lane="uploads").result(60)
        upload = workers.submit("time:sleep", 60, lane="uploads")
        try:
            assert workers.submit("os:getpid").result(30) != pid
            assert not upload.done()
        finally:
            os.kill(pid, signal.SIGINT)
        with pytest.raises(BrokenProcessPool):
            upload.result(30)
    assert "Traceback" not in capfd.readouterr().err
