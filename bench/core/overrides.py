"""Keeping a built-in system's short cuts from bypassing the method that a user's subclass overrides."""

import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from bench.core.locations import owner

_METHODS = ("extract", "extract_batch", "rank_batch")
"""`System` implements each of these through the one before it."""
_inside: ContextVar[object] = ContextVar("inside", default=None)


def honour_overrides(cls: type, base: type) -> None:
    """Make the later methods of `cls` go through its own, where it would inherit a built-in short cut.

    Within its own method, the inherited ones still apply, since `super().extract` may call them.
    """
    own = [name for name in _METHODS if name in vars(cls) and not _is_ours(vars(cls)[name])]
    if not own or not any(
        _is_ours(vars(parent).get(name))
        for parent in cls.__mro__[1:]
        if parent is not base
        for name in _METHODS
    ):
        return
    if "stable_ranking" not in vars(cls):
        cls.stable_ranking = False  # type: ignore[attr-defined]
    later = [
        name
        for name in _METHODS[_METHODS.index(own[-1]) + 1 :]
        if getattr(cls, name) is not getattr(base, name)
    ]
    for name in own if later else ():
        setattr(cls, name, _marking(vars(cls)[name]))
    for name in later:
        setattr(cls, name, _dispatching(getattr(cls, name), getattr(base, name)))


def _is_ours(method: Any) -> bool:
    while hasattr(method, "__wrapped__"):
        method = method.__wrapped__
    return hasattr(method, "__code__") and owner(method.__code__.co_filename) == "bench"


def _marking(method: Callable[..., Any]) -> Callable[..., Any]:
    # These closures travel with a script's class, so they leave the context variable to module functions.
    return functools.wraps(method)(lambda self, *args, **keywords: _call_inside(method, self, args, keywords))


def _dispatching(inherited: Callable[..., Any], plain: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, docs, k=10: (inherited if _is_inside(self) else plain)(self, docs, k)


def _call_inside(method: Callable[..., Any], system: object, args: Any, keywords: Any) -> Any:
    token = _inside.set(system)
    try:
        return method(system, *args, **keywords)
    finally:
        _inside.reset(token)


def _is_inside(system: object) -> bool:
    return _inside.get() is system
