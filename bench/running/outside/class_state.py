"""What a class that was passed as an object depends on in the caller's memory: code, globals and attributes.

A class of a script or a notebook is sent to workers whole, with the globals that it uses. One from a module
is imported anew there, and then given the plain values that it uses, since the caller may have changed them.
"""

import copyreg
import dataclasses
import hashlib
import inspect
import sys
import uuid
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from functools import cached_property
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

from pydantic import BaseModel

from bench.core.locations import module_owner, owner
from bench.core.secrets import is_secret
from bench.io import files
from bench.running.outside.mentions import code_objects

_SCALARS = (type(None), bool, int, float, complex, str, PurePath, range, Enum)
_BOOKKEEPING = (
    "__pydantic",
    "_abc_",
    "__signature__",
    "__dict__",
    "__weakref__",
    "__slotnames__",
    "__firstlineno__",
)


class ClassState:
    def __init__(self, cls: type) -> None:
        self.values: list[tuple[object, str, object]] = []
        """The importable module or class, the name and the value of each plain value that the class uses."""
        self._seen: dict[int, tuple[int, object]] = {}
        self._attributes_seen: set[tuple[int, str]] = set()
        try:
            self.digest = files.digest(self._describe(cls))
        except RecursionError:
            self.digest = uuid.uuid4().hex  # What cannot be described is never taken for unchanged.

    def _describe(self, value: Any) -> object:
        """Give a JSON value that is the same in every process in which `value` is."""
        if isinstance(value, _SCALARS):
            return repr(value)
        if isinstance(value, bytes | bytearray):
            return hashlib.sha256(value).hexdigest()
        if type(value) in (tuple, set, frozenset):
            members = [self._describe(member) for member in value]
            return members if isinstance(value, tuple) else sorted(map(files.digest, members))
        if id(value) in self._seen:
            return self._seen[id(value)][0]
        self._seen[id(value)] = len(self._seen), value  # Keeping it alive keeps its id its own.
        return self._describe_object(value)

    def _describe_object(self, value: Any) -> object:
        if type(value) is list:
            return [self._describe(member) for member in value]
        if type(value) is dict:
            return [self._describe(item) for item in value.items() if not is_secret(str(item[0]), item[1])]
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, CodeType):
            code = value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_exceptiontable
            return self._describe(code)
        if isinstance(value, FunctionType):
            return self._describe_function(value)
        if isinstance(value, type):
            return self._describe_class(value)
        if isinstance(value, classmethod | staticmethod):
            return self._describe(value.__func__)
        if isinstance(value, property | cached_property):
            return self._describe(value.fget if isinstance(value, property) else value.func)
        if isinstance(value, BaseModel):
            return self._describe((type(value), dict(value)))
        if callable(value) and isinstance(getattr(value, "__wrapped__", None), FunctionType):
            return self._describe(value.__wrapped__)
        try:
            reduce = copyreg.dispatch_table.get(type(value))
            parts = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:  # A lock or a connection, say, which has no content to compare.
            return type(value).__qualname__
        return self._describe(
            parts if isinstance(parts, str) else (*parts[:3], *(list(p or ()) for p in parts[3:5]))
        )

    def _describe_function(self, function: FunctionType) -> object:
        if owner(function.__code__.co_filename) != "user":
            return [
                function.__module__,
                function.__qualname__,
                self._describe(vars(function).get("__wrapped__")),
            ]
        names = sorted({name for code in code_objects(function.__code__) for name in code.co_names})
        cells = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The variable has no value yet.
                cells.append(cell.cell_contents)
        own = function.__code__, function.__defaults__, function.__kwdefaults__, tuple(cells)
        module = sys.modules.get(function.__globals__.get("__name__", ""))
        return [
            self._describe(own),
            self._describe_members(module, function.__globals__, names, _is_importable(function)),
        ]

    def _describe_class(self, cls: type) -> object:
        if module_owner(sys.modules.get(cls.__module__, inspect)) != "user":
            return [cls.__module__, cls.__qualname__]
        # An imported class starts each task with empty containers, whatever the caller's have gathered.
        importable = _is_importable(cls)
        names = [
            name
            for name, member in vars(cls).items()
            if not name.startswith(_BOOKKEEPING)
            and not (importable and isinstance(member, list | dict | set))
        ]
        fields = (
            {name: field.default for name, field in cls.model_fields.items()}
            if issubclass(cls, BaseModel)
            else {}
        )
        return [
            cls.__qualname__,
            self._describe((cls.__bases__, fields)),
            self._describe_members(cls, vars(cls), names, importable),
        ]

    def _describe_members(
        self, holder: object, members: Any, names: Iterable[str], importable: bool
    ) -> object:
        described = {}
        for name in names:
            if name not in members or name in ("__file__", "__spec__", "__loader__", "__builtins__"):
                continue
            if (id(members), name) in self._attributes_seen and not isinstance(members[name], ModuleType):
                continue
            value = members[name]
            if isinstance(value, ModuleType):
                if module_owner(value) == "user" and (id(value), str(names)) not in self._attributes_seen:
                    self._attributes_seen.add((id(value), str(names)))
                    described[name] = self._describe_members(
                        value, vars(value), names, value.__name__ != "__main__"
                    )
                continue
            if isinstance(members, dict):
                self._attributes_seen.add((id(members), name))
            plain = _is_plain(value)
            if importable and plain and not name.startswith("__"):
                self.values.append((holder, name, value))
            is_code = isinstance(
                value, type | FunctionType | classmethod | staticmethod | property | cached_property
            )
            if (not importable or plain or is_code or hasattr(value, "__wrapped__")) and not is_secret(
                name, value
            ):
                described[name] = self._describe(value)
        return described


def _is_importable(member: Any) -> bool:
    """Tell whether cloudpickle lets a worker get this class or function by importing its module."""
    found: object = sys.modules.get(member.__module__) if member.__module__ != "__main__" else None
    for part in member.__qualname__.split("."):
        found = getattr(found, part, None)
    return found is not None


def _is_plain(value: object, depth: int = 0) -> bool:
    """Tell whether a value is data, such as a number, a list of words or a bundle of settings."""
    if isinstance(value, _SCALARS):
        return True
    if isinstance(value, dict):
        value = [*value, *value.values()]
    elif (
        isinstance(value, BaseModel)
        or dataclasses.is_dataclass(value)
        or type(value).__name__.endswith("Namespace")
    ):
        value = None if isinstance(value, type) else list(getattr(value, "__dict__", {}).values())
    return (
        isinstance(value, list | tuple | set | frozenset)
        and depth < 8
        and all(_is_plain(v, depth + 1) for v in value)
    )
