"""The deployment page's own settings and nginx configuration, run on loopback."""

import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.clients import HOST, Server
from tests.console.experimenter import NAME, PASSWORD
from tests.support import unavailable

PAGE = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text("utf-8")
CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost "
    "-keyout privkey.pem -out fullchain.pem"
)


def free_port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def configuration(folder, port, upstream_port, prefix):
    [text] = re.findall(r"```nginx\n(.*?)```", PAGE, re.DOTALL)
    text = re.sub(r"listen \[::\].*", "", text)
    for public, local in {
        "listen 80": f"listen unix:{folder}/http",
        "listen 443": f"listen {HOST}:{port}",
        ":8000": f":{upstream_port}",
        "/etc/letsencrypt/live/your.site": str(folder),
        "/var/log/nginx": str(folder),
        "location / ": f"location {prefix}/ ",
    }.items():
        assert public in text
        text = text.replace(public, local)
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    alone = "daemon off; master_process off; pid nginx.pid; events {}"
    return f"{alone} http {{ access_log others.log; {scratch}\n{text} }}"


@contextmanager
def nginx(folder, text):
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if not program:
        unavailable("nginx is not installed")
    subprocess.run(CERTIFICATE.split(), cwd=folder, check=True, capture_output=True)
    (folder / "nginx.conf").write_text(text)
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "own.log"]) as process:
        try:
            while not (folder / "nginx.pid").exists():
                assert process.poll() is None
                time.sleep(0.01)
            yield
        finally:
            process.kill()


@pytest.mark.parametrize("prefix", ["", "/listening"])
def test_a_listener_and_the_console_work_behind_nginx(lab, visit, tmp_path_factory, prefix):
    lab.tones(sentences=1, systems=["a", "b"]).build(systems=["a", "b"])
    (lab.folder / "a/s02.wav").write_bytes(bytes(5_000_000))
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    site = f"https://{HOST}:{port}"
    settings = dict(re.findall(r"^(EVALAPP_\w+)=(.*)", PAGE, re.MULTILINE))
    settings |= {"EVALAPP_SITE": site, "EVALAPP_PREFIX": prefix}
    with (
        Server(lab.data, env=os.environ | settings) as server,
        nginx(folder, configuration(folder, port, server.port, prefix)),
    ):
        link, console = (server.process.stdout.readline().split()[1] for _ in range(2))
        assert link == f"{site}{prefix}/s/trial-run"

        page = visit(console, ignore_https_errors=True).page
        page.get_by_label("Name").fill(NAME)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Create account").click()
        page.wait_for_url(f"{site}{prefix}/admin/")
        [cookie] = page.context.cookies()
        assert (cookie["secure"], cookie["path"]) == (True, f"{prefix}/admin")
        page.goto(f"{site}{prefix}/admin/studies/trial-run")
        expect(page.get_by_label("Link for listeners", exact=True)).to_have_value(link)
        page.goto(f"{site}{prefix}/admin/audio")
        for name in "ab":
            page.get_by_label("Choose a folder").set_input_files(lab.folder / name)
        page.get_by_role("button", name="Upload", exact=True).click()
        page.wait_for_url(f"{site}{prefix}/admin/audio/a-b")

        listener = visit(link, ignore_https_errors=True).skip_to("trial")
        listener.rate(4)
        server.kill()
        assert (
            listener.page.request.get(f"{site}{prefix}/api/listeners/{listener.token}").status
            == 502
        )

    logs = "".join(path.read_text() for path in folder.glob("*.log"))
    assert f"PUT {prefix}/api/listeners/- 200" in logs
    assert (folder / "others.log").read_text() == "", "a request left the prefix"
    for secret in listener.token[:8], console.partition("key=")[2]:
        assert secret not in logs
