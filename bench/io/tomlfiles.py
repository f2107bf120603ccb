"""Reading a small TOML file that a user wrote."""

import re
import tomllib
from pathlib import Path
from typing import Any

from bench.core.errors import InputError

MAX_BYTES = 256 * 1024
# tomllib needs memory that grows with the square of the number of parts in a dotted key.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")


def read_toml(path: Path) -> dict[str, Any]:
    """Parse the file, or raise an `InputError` if it is invalid, too large or nested too deeply."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 1024} KB, the limit for a TOML file.")
    try:
        content = data.decode("utf-8-sig")
        if not _DEEP_KEY.search(content):
            return tomllib.loads(content)
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        pass
    raise InputError(f"{path} has tables or lists that are nested too deeply.")
