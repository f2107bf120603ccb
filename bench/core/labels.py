"""Labels such as `yake[n=2]`: a name with changes to its settings. They are read as they are printed."""

import json
from collections.abc import Mapping
from typing import Any

from bench.core.errors import InputError


def spell(name: str, changes: Mapping[str, Any]) -> str:
    pairs = ",".join(f"{key}={_spell_value(value)}" for key, value in changes.items())
    return f"{name}[{pairs}]" if pairs else name


def parse(given: str) -> tuple[str, dict[str, Any]]:
    """Split a label into the system's name and its changes."""
    start = given.find("[", max(0, given.find(".py:")))
    if start < 0 or not given.endswith("]"):
        return given, {}
    changes: dict[str, Any] = {}
    for pair in split_commas(given[start + 1 : -1]):
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise InputError(f"Settings are written as in yake[n=2,window_size=3], not as in {given}.")
        if name in changes:
            raise InputError(f"{given} gives the setting {name} twice. Keep one of them.")
        changes[name] = parse_value(value)
    return given[:start].strip(), changes


def parse_value(text: str) -> Any:
    """Read a setting's value as JSON, or else as plain text."""
    try:
        return json.loads(text)
    except ValueError:
        return text


def split_commas(text: str) -> list[str]:
    """Split at the commas that are outside brackets, braces and double quotes, and drop blank parts."""
    parts, depth, quoted, escaped = [""], 0, False, False
    for character in text:
        if quoted:
            quoted, escaped = escaped or character != '"', not escaped and character == "\\"
        elif character == "," and not depth:
            parts.append("")
            continue
        else:
            quoted = character == '"'
            depth = max(0, depth + (character in "[{") - (character in "]}"))
        parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def _spell_value(value: Any) -> str:
    if (
        isinstance(value, str)
        and parse_value(value) == value == value.strip()
        and not set(value) & set(',[]{}"\n')
    ):
        return value
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
