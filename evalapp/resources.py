"""Where the templates, static files, migrations and demo are, installed or in a checkout."""

from pathlib import Path


def bundled(folder: str) -> Path:
    package = Path(__file__).resolve().parent
    installed = package / "_bundled"
    return (installed if installed.is_dir() else package.parent) / folder
