"""The `evalapp` command, with one empty Flask route in place of the site: the server's own cost."""

from flask import Flask

from evalapp.cli import main
from evalapp.web import server

if __name__ == "__main__":
    app = Flask("empty")
    app.put("/")(lambda: {})
    server.create_app = lambda _: app
    main()
