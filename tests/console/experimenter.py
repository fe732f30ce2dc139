"""Someone who uses the console through its pages."""

import re

from evalapp.services import accounts

NAME, PASSWORD = "tester", "a long test password"


class Experimenter:
    def __init__(self, lab):
        self.lab = lab
        self.client = lab.client.application.test_client()

    def sign_in(self):
        if NAME not in accounts.account_names(self.lab.store):
            accounts.add_account(self.lab.store, NAME, PASSWORD)
        assert self.post("/admin/sign-in", name=NAME, password=PASSWORD).status_code == 303
        return self

    @property
    def csrf_token(self):
        page = self.client.get("/admin/sign-in", follow_redirects=True).text
        return re.search(r'name="csrf-token" content="([^"]+)"', page)[1]

    def get(self, url, **options):
        return self.client.get(url, **options)

    def post(self, url, **form):
        return self.client.post(url, data=form | {"csrf_token": self.csrf_token})

    def send(self, url, method="POST", **options):
        """As the pages' scripts do."""
        headers = {"Accept": "application/json", "X-CSRFToken": self.csrf_token}
        return self.client.open(url, method=method, headers=headers, **options)
