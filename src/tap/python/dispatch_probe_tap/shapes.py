"""A parsed answer that grows: a field that the tool reads is there from then on, also in the next answer."""

import linecache
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from traceback import walk_stack
from typing import Any

from .channel import ask
from .work import owner_of

# As the kit sends them. None leaves a field out.
OBJECT: dict[str, Any] = {}
LIST: list[Any] = []

# Keeps a tool that follows `children` or `replies` from going on for ever.
MAX_DEPTH = 12


@dataclass(eq=False)
class Shape:
    """What is known of one place in an answer. The first guess is the one being served."""

    name: str
    id: str
    guesses: list[Any]
    depth: int = 0
    tried: int = 0
    fields: dict[str, "Shape"] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return f"stand-in-{self.name}"

    @cached_property
    def item(self) -> "Shape":
        return Shape(self.name, self.id, [OBJECT, self.text, 1], self.depth + 1)

    def value(self) -> Any:
        if self.guesses[0] == LIST:
            return [self.item.value()] if self.depth < MAX_DEPTH else []
        if self.guesses[0] != OBJECT:
            return self.guesses[0]
        known = {name: shape.value() for name, shape in self.fields.items() if shape.guesses[0] is not None}
        return {"id": self.id, **known}

    def has_other_guess(self) -> bool:
        return self.tried < len(self.guesses) - 1

    def try_next_guess(self) -> None:
        self.guesses = [*self.guesses[1:], self.guesses[0]]
        self.tried += 1


@dataclass
class Reading:
    """What one run of a tool did with its answers."""

    shapes: list[Shape] = field(default_factory=list)
    was_corrected: bool = False

    def settle(self, shape: Shape, guess: Any) -> Any:
        self.was_corrected |= shape.guesses[0] != guess
        shape.guesses = [guess, *(other for other in shape.guesses if other != guess)]
        return growing(shape, self)


def growing(shape: Shape, reading: Reading) -> Any:
    reading.shapes.append(shape)
    if shape.guesses[0] == LIST:
        return _GrowingList(shape, reading)
    return _GrowingObject(shape, reading) if shape.guesses[0] == OBJECT else shape.guesses[0]


class _GrowingObject(dict[Any, Any]):
    """An object is the best guess for the unknown, since how the tool uses it then tells what it should be."""

    def __init__(self, shape: Shape, reading: Reading) -> None:
        super().__init__(shape.value())
        self._shape, self._reading = shape, reading
        self._written: set[Any] = set()

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, (int, slice)):
            return self._reading.settle(self._shape, LIST)[key]
        value = self.get(key)
        if value is None:
            raise KeyError(key)
        return value

    def __setitem__(self, key: Any, value: Any) -> None:
        self._written.add(key)
        super().__setitem__(key, value)

    def get(self, key: Any, default: Any = None) -> Any:
        shape = self._shape
        if key in self._written or not isinstance(key, str) or shape.depth >= MAX_DEPTH:
            return super().get(key, default)
        if key not in shape.fields:
            guesses = ask("guess", name=key, id=shape.id, line=_line_of_plugin())["guesses"]
            shape.fields[key] = Shape(key, shape.id, guesses, shape.depth + 1)
        if shape.fields[key].guesses[0] is None:
            return default
        self[key] = growing(shape.fields[key], self._reading)
        return super().get(key)

    def __contains__(self, key: Any) -> bool:
        return self.get(key) is not None

    def __iter__(self) -> Iterator[Any]:
        # A library that goes through an object wants its keys, as for a copy.
        is_list = not self._shape.fields and owner_of(sys._getframe(1).f_code.co_filename)
        return iter(self._reading.settle(self._shape, LIST)) if is_list else super().__iter__()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(str, name):
            raise AttributeError(f"'dict' object has no attribute '{name}'")
        return getattr(self._reading.settle(self._shape, self._shape.text), name)

    def __format__(self, specification: str) -> str:
        if self._shape.fields or self._shape.depth == 0:
            return super().__format__(specification)
        is_number = specification.endswith(("f", "d", "%", ",", "g"))
        return format(self._reading.settle(self._shape, 1 if is_number else self._shape.text), specification)

    def __int__(self) -> int:
        return int(self._reading.settle(self._shape, 1))

    def __float__(self) -> float:
        return float(int(self))


class _GrowingList(list[Any]):
    def __init__(self, shape: Shape, reading: Reading) -> None:
        super().__init__([growing(shape.item, reading)] if shape.depth < MAX_DEPTH else [])
        self._shape, self._reading = shape, reading

    def __getitem__(self, key: Any) -> Any:
        return self._reading.settle(self._shape, OBJECT)[key] if isinstance(key, str) else super().__getitem__(key)

    def get(self, key: Any, default: Any = None) -> Any:
        return self._reading.settle(self._shape, OBJECT).get(key, default)


def _line_of_plugin() -> str:
    places = ((frame.f_code.co_filename, line) for frame, line in walk_stack(sys._getframe()))
    return next((linecache.getline(file, line) for file, line in places if owner_of(file)), "")
