"""What a class that was passed as an object depends on in the caller's memory: code, globals and attributes.

A class of a script or a notebook is sent to workers whole, with the globals that it uses. One from a module
is imported anew there, and then given those values that it uses and that the caller has changed.
"""

import copyreg
import hashlib
import inspect
import io
import sys
import uuid
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from functools import cached_property
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
from pydantic import BaseModel

from bench.core.errors import InputError
from bench.core.locations import module_owner, owner
from bench.core.secrets import is_secret
from bench.io import files
from bench.running.outside.mentions import code_objects

_MOST_BYTES = 1 << 26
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


class Value(NamedTuple):
    """A global of an importable module, or an attribute of an importable class, as the caller has it."""

    holder: object
    name: str
    digest: str
    pickled: bytes | None
    """It is None for what is too large to send, or cannot be. Then only its type is compared."""

    def restore(self) -> None:
        """Give a worker's freshly imported module or class this value, unless it has an equal one."""
        own = vars(self.holder).get(self.name)
        if self.pickled is None and type(own).__qualname__ != self.digest:
            raise InputError(
                f"{self.name} was changed after its module was imported, and cannot be sent to a worker "
                "process. Make that object in the module itself, or in __init__ or fit."
            )
        if self.pickled is not None and (not self.digest or ClassState(own).digest != self.digest):
            setattr(self.holder, self.name, cloudpickle.loads(self.pickled))


class ClassState:
    def __init__(self, cls: object) -> None:
        self.values: list[Value] = []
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
            return [
                self._describe(item)
                for item in value.items()
                if not is_secret(str(item[0]), item[1], surely=True)
            ]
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
        names = [name for name in vars(cls) if not name.startswith(_BOOKKEEPING)]
        fields = (
            {name: field.default for name, field in cls.model_fields.items()}
            if issubclass(cls, BaseModel)
            else {}
        )
        return [
            cls.__qualname__,
            self._describe((cls.__bases__, fields)),
            self._describe_members(cls, vars(cls), names, _is_importable(cls)),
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
            sent = self._send(holder, name, value) if importable and not name.startswith("__") else True
            if not is_secret(name, value, surely=True):
                described[name] = self._describe(value) if sent else type(value).__qualname__
        return described

    def _send(self, holder: object, name: str, value: Any) -> bool:
        """Note a value for the workers, and say whether theirs will be known to equal it."""
        if isinstance(value, classmethod | staticmethod | property | cached_property) or (
            isinstance(value, type | FunctionType) or hasattr(value, "__wrapped__")
        ):
            home = holder.__module__ if isinstance(holder, type) else getattr(holder, "__name__", None)
            # Code from another module may have been put in place of the module's own.
            if getattr(value, "__module__", home) != home or (
                not isinstance(holder, type)
                and getattr(value, "__name__", name) != name
                and _is_importable(value)
            ):
                self.values += [Value(holder, name, "", pickled)] if (pickled := _pickled(value)) else []
            return True
        pickled = _pickled(value)
        self.values.append(
            Value(holder, name, ClassState(value).digest if pickled else type(value).__qualname__, pickled)
        )
        return bool(pickled)


def _is_importable(member: Any) -> bool:
    """Tell whether cloudpickle lets a worker get this class or function by importing its module."""
    found: object = sys.modules.get(member.__module__) if member.__module__ != "__main__" else None
    for part in member.__qualname__.split("."):
        found = getattr(found, part, None)
    return found is not None


class _Limited(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > _MOST_BYTES:
            raise OverflowError
        return super().write(data)


def _pickled(value: object) -> bytes | None:
    file = _Limited()
    try:
        cloudpickle.dump(value, file)
    except Exception:  # It is large, as a model is, or holds something like a lock.
        return None
    return file.getvalue()
