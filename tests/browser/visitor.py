"""A listener in a real browser."""

from urllib.parse import urljoin

from playwright.sync_api import expect


class Visitor:
    def __init__(self, page):
        self.page = page
        self.view = page.locator("#view")
        self.notice = page.locator("#notice")

    @property
    def kind(self):
        self.view.locator("h1").wait_for()
        return self.view.get_attribute("data-kind")

    @property
    def step_id(self):
        return self.view.get_attribute("data-step")

    @property
    def token(self):
        return self.page.evaluate(
            "Object.values(localStorage).map(JSON.parse).find((kept) => kept.token).token"
        )

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def clip(self, index=0):
        path = f"/api/listeners/{self.token}/steps/{self.step_id}/audio/{index}"
        return self.page.request.get(urljoin(self.page.url, path)).body()

    def advance(self, action):
        """Do `action`, and wait for the next step."""
        kind, step_id = self.kind, self.step_id
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), kind
        action()
        expect(self.view).not_to_have_attribute("data-step", step_id, timeout=15_000)

    def choice(self, value):
        return self.page.locator(f".choice[data-value='{value}']")

    def play(self):
        self.page.locator(".play").first.click()

    def rate(self, value):
        self.play()
        self.advance(self.choice(value).click)

    def skip_to(self, kind="trial"):
        while self.kind != kind:
            if self.kind in {"welcome", "page"}:
                self.advance(self.page.locator(".primary").click)
            else:
                self.rate(3)
        return self
