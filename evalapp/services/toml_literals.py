"""Values and keys as they are written in TOML."""

import json
import re
from typing import Any


def literal(value: Any) -> str:
    """`value` as TOML, on one line."""
    if isinstance(value, dict):
        pairs = ", ".join(f"{key_literal(key)} = {literal(own)}" for key, own in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, str | bool):  # TOML writes these as JSON does, but for one character
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    return str(value)


def key_literal(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else literal(key)
