import re
from datetime import timedelta

import pytest
from click.testing import CliRunner

from evalapp.cli import main
from evalapp.services import accounts
from tests.console.experimenter import NAME, PASSWORD, Experimenter

PUBLIC = {"static", "front_page", "health", "console.sign_in.page"}


def is_in(experimenter):
    return experimenter.get("/admin/").status_code == 200


def user(lab, *words, password=PASSWORD):
    return CliRunner().invoke(main, ["user", *words, "--data", str(lab.data)], f"{password}\n")


def guarded_requests(app):
    """Each method of each route that is neither the listener's nor public."""
    for rule in app.url_map.iter_rules():
        if rule.endpoint not in PUBLIC and not rule.endpoint.startswith("listener."):
            url = re.sub(r"<int.*?>", "1", rule.rule.replace("<name>", "trial-run"))
            url = re.sub(r"<any\((\w+).*?>", r"\1", url)
            yield from ((m, re.sub(r"<.*?>", "x", url)) for m in rule.methods - {"OPTIONS"})


def test_every_route_refuses_a_stranger_and_a_listener(lab, console):
    lab.tones().build()
    token, app = lab.listener().token, lab.client.application
    stranger, listener = Experimenter(lab), Experimenter(lab)
    with listener.client.session_transaction("/admin/") as session:
        session["pass"] = token
    requests = list(guarded_requests(app))
    assert len(requests) > 20
    for visitor, query in (stranger, {}), (listener, {"token": token, "key": token}):
        headers = {"X-CSRFToken": visitor.csrf_token, "Authorization": f"Bearer {token}"}
        for method, url in requests:
            reply = visitor.client.open(url, method=method, headers=headers, query_string=query)
            if method in {"GET", "HEAD"}:
                assert (reply.status_code, reply.location[:15]) == (302, "/admin/sign-in?"), url
            else:
                assert reply.status_code == 401, url
    assert lab.client.get("/admin/sign-in", query_string={"key": token}).status_code == 200


def test_every_change_needs_its_own_session_s_csrf_token(lab, console):
    lab.tones().build()
    foreign = Experimenter(lab).sign_in().csrf_token
    changes = [r for r in guarded_requests(lab.client.application) if r[0] not in {"GET", "HEAD"}]
    for method, url in [*changes, ("POST", "/admin/sign-in")]:
        for headers in {}, {"X-CSRFToken": foreign}:
            reply = console.client.open(url, method=method, headers=headers)
            assert (reply.status_code, "out of date" in reply.text) == (400, True), url


def test_the_first_link_makes_one_account_once(lab):
    link, spare = (
        f"/admin/sign-in?key={accounts.opening_link(lab.store, demo=False)}" for _ in "ab"
    )
    first, second = Experimenter(lab), Experimenter(lab)
    assert "Create the first account" in first.get(link).text
    assert not is_in(first)
    assert "10 to 256" in first.post(link, name="Owner", password="short").text
    first.post(link, name="Owner", password=PASSWORD)
    assert is_in(first)
    for used in link, spare, "/admin/sign-in?key=guess":
        second.post(used, name="second", password=PASSWORD)
    assert not is_in(second)
    assert accounts.account_names(lab.store) == ["owner"]
    assert accounts.opening_link(lab.store, demo=False) is None
    stored = b"".join(path.read_bytes() for path in lab.data.glob("*.sqlite3*"))
    assert PASSWORD.encode() not in stored


def test_the_demo_s_link_ends_when_the_folder_is_served(lab):
    link, visitor = (
        f"/admin/sign-in?key={accounts.opening_link(lab.store, demo=True)}",
        Experimenter(lab),
    )
    visitor.get(link)
    assert is_in(visitor)
    accounts.opening_link(lab.store, demo=False)
    visitor.get(link)
    assert not is_in(visitor)


def test_guessing_is_throttled_without_locking_the_owner_out_elsewhere(lab, console):
    guesser = Experimenter(lab)
    guesser.client.environ_base["REMOTE_ADDR"] = "192.0.2.7"
    passwords = [*"abcde", PASSWORD]
    replies = [guesser.post("/admin/sign-in", name=NAME, password=each) for each in passwords]
    assert [reply.status_code for reply in replies] == [422] * 5 + [429]
    assert is_in(Experimenter(lab).sign_in())


@pytest.mark.parametrize("ending", ["sign-out", "reset", "remove", "expiry"])
def test_a_copied_cookie_ends_with_its_session(lab, monkeypatch, ending):
    if ending == "expiry":
        assert lab.client
        monkeypatch.setitem(accounts.LIFETIMES, accounts.SESSION, timedelta(0))
    owner, thief = Experimenter(lab).sign_in(), Experimenter(lab)
    name = lab.client.application.config["SESSION_COOKIE_NAME"]
    thief.client.set_cookie(name, owner.client.get_cookie(name, path="/admin").value, path="/admin")
    assert is_in(thief) == (ending != "expiry")
    if ending == "sign-out":
        owner.post("/admin/sign-out")
    elif ending != "expiry":
        assert user(lab, ending, NAME).exit_code == 0
    assert not is_in(thief)


def test_the_command_adds_resets_and_removes(lab):
    assert user(lab, "add", NAME, password="another long one").exit_code == 0
    assert "already" in user(lab, "add", NAME.upper()).output
    assert f"Did you mean '{NAME}'?" in user(lab, "reset", NAME[:-1]).output
    user(lab, "reset", NAME)
    assert is_in(Experimenter(lab).sign_in())
    assert user(lab, "list").output == f"{NAME}\n"
    user(lab, "remove", NAME)
    assert user(lab, "list").output == ""


def test_the_cookie_is_for_the_console_alone(lab):
    plain, secure = (
        Experimenter(lab).get("/admin/sign-in", base_url=site).headers["Set-Cookie"]
        for site in ("http://localhost", "https://localhost/tests")
    )
    assert {"HttpOnly", "SameSite=Lax", "Path=/admin"} <= set(plain.split("; "))
    assert {"Secure", "Path=/tests/admin"} <= set(secure.split("; "))
    assert "Set-Cookie" not in lab.client.get("/").headers


@pytest.mark.parametrize(
    ("wanted", "given"),
    [("/admin/audio", "/admin/audio"), ("//example.org", "/admin/"), ("/admin/../s/a", "/admin/")],
)
def test_signing_in_leads_only_into_the_console(console, wanted, given):
    assert console.get("/admin/sign-in", query_string={"next": wanted}).location == given
