"""The workspace: one JSON tree per owner, addressed by paths under `w/`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction

from agents import jsontext
from agents.errors import Refused
from agents.models import User, WorkspaceItem

ABSENT: Any = object()
_MAX_SEGMENTS = 64


def segments(path: str) -> list[str]:
    """The keys below `w`."""
    root, *keys = [part for part in path.split("/") if part] or [""]
    if root != "w":
        raise Refused("path must start with w/", field="path")
    if {".", ".."} & set(keys) or jsontext.printable(path) != path:
        raise Refused("path may not hold . or .. segments, or unprintable characters", field="path")
    if len(keys) > _MAX_SEGMENTS or len(path) > 1024:
        raise Refused(f"path may have at most {_MAX_SEGMENTS} segments and 1024 characters", field="path")
    return keys


def read(owner: str, path: str) -> Any:
    """The value, or ABSENT."""
    keys = segments(path)
    value = _tree(owner, keys)
    for key in keys:
        value = _child(value, key)
    return value


def write(owner: str, path: str, value: Any) -> bool:
    """Returns whether the path existed."""
    with _editing(owner, path) as (parent, key):
        existed = _child(parent, key) is not ABSENT
        parent[_slot(parent, key, path)] = value
    return existed


def append(owner: str, path: str, value: Any) -> tuple[bool, int]:
    """Returns whether the list existed, and its new size."""
    with _editing(owner, path) as (parent, key):
        before = _child(parent, key)
        if before is not ABSENT and not isinstance(before, list):
            raise Refused(f"{path} is not a list", field="path")
        after = [value] if before is ABSENT else [*before, value]
        parent[_slot(parent, key, path)] = after
    return before is not ABSENT, len(after)


def delete(owner: str, path: str) -> bool:
    with transaction.atomic():
        _lock(owner)
        if read(owner, path) is ABSENT:
            return False
        with _editing(owner, path) as (parent, key):
            del parent[_slot(parent, key, path)]
    return True


def _lock(owner: str) -> None:
    User.objects.select_for_update(no_key=True).get(name=owner)


def _tree(owner: str, keys: list[str]) -> Any:
    """As much of the tree as the keys can reach."""
    items = WorkspaceItem.objects.filter(owner=owner).order_by("pk")
    return dict((items.filter(key=keys[0]) if keys else items).values_list("key", "value"))


def _child(parent: Any, key: str) -> Any:
    if isinstance(parent, list) and key.isdecimal() and int(key) < len(parent):
        return parent[int(key)]
    return parent.get(key, ABSENT) if isinstance(parent, dict) else ABSENT


def _slot(parent: Any, key: str, path: str) -> str | int:
    if isinstance(parent, dict):
        return key
    if _child(parent, key) is ABSENT:
        raise Refused(f"{path} cannot be written: what holds {key} is not an object", field="path")
    return int(key)


@contextmanager
def _editing(owner: str, path: str) -> Iterator[tuple[Any, str]]:
    """Yields the path's parent, made if need be, and its last key. Then stores the change."""
    keys = segments(path)
    if not keys:
        raise Refused("path must name something below w/", field="path")
    with transaction.atomic():
        _lock(owner)
        parent = tree = _tree(owner, keys)
        for key in keys[:-1]:
            if _child(parent, key) is ABSENT:
                parent[_slot(parent, key, path)] = {}
            parent = _child(parent, key)
        yield parent, keys[-1]
        if keys[0] in tree:
            WorkspaceItem.objects.update_or_create({"value": tree[keys[0]]}, owner_id=owner, key=keys[0])
        else:
            WorkspaceItem.objects.filter(owner=owner, key=keys[0]).delete()
