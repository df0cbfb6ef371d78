"""A plugin that compares jaigent's arguments with pydantic's TypeAdapter in JSON mode.

Each seeded hint becomes a tool, and each value is sent through registry.call, so it
passes Go's validation and then Python's conversion. docs/types.md lists the
differences that are let through here.
"""

import collections
import dataclasses
import datetime as dt
import enum
import ipaddress
import json
import random
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, NamedTuple, NewType, TypeVar
from uuid import UUID

import annotated_types as limit
import pydantic
from jaigent import Tool, tool
from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, StrictInt, TypeAdapter
from typing_extensions import NotRequired, TypeAliasType, TypedDict

T = TypeVar("T")
Colour = enum.Enum("Colour", {"RED": "red", "BLUE": "blue"})
Level = enum.IntEnum("Level", {"LOW": 1, "HIGH": 2})
Rights = enum.IntFlag("Rights", {"READ": 1, "WRITE": 2})
Several = TypeAliasType("Several", list[T], type_params=(T,))


class Shouted(enum.Enum):
    A = "A"

    @classmethod
    def _missing_(cls, value):
        return cls.A if value == "a" else None


@dataclasses.dataclass
class Box(Generic[T]):
    item: T
    n: int = 0


class Entry(TypedDict, Generic[T]):
    item: T
    n: NotRequired[int]


class Page(BaseModel, Generic[T]):
    item: T
    n: int = 0


class Point(NamedTuple):
    x: int
    day: dt.date | None = None


class Cat(BaseModel):
    kind: Literal["cat"] = "cat"
    lives: int = 9


class Dog(BaseModel):
    kind: Literal["dog"] = "dog"
    name: str = ""


class Loose(BaseModel):
    model_config = ConfigDict(populate_by_name=True, str_strip_whitespace=True, coerce_numbers_to_str=True)
    from_: str = Field(alias="from", max_length=2)
    n: int = Field(0, validation_alias=AliasChoices("n", "count"))


class Strict(BaseModel, strict=True, extra="forbid"):
    n: int


@pydantic.with_config(ConfigDict(str_to_lower=True))
@dataclasses.dataclass
class Configured:
    name: str


@pydantic.dataclasses.dataclass
class Checked:
    n: int = Field(alias="count", gt=0)


INTEGERS = [0, -7, 10**25, 5.0, "5", " 5 ", "+5", "007", "1_000", "5.0"]
DAY = "2027-01-31"

#: Hints, each with values that it is likely to accept.
SCALARS = [
    (int, INTEGERS),
    (NewType("Id", int), INTEGERS),
    (float, [1, 1.5, -1e300, "1.5", "1e3", ".5", "5."]),
    (bool, [True, False, 0, 1, 1.0, "yes", "Off", "t", "1", "TRUE"]),
    (str, ["", "5", "ñ😀", "null", "[1]"]),
    (bytes, ["", "ñ"]),
    (Path, ["a/b", "."]),
    (UUID, ["0" * 32, "8c0e5c1e-2f6b-4d0a-9b57-3c1d2e4f5a6b"]),
    (Decimal, ["0.10", 12.5, 3, "1e3", " 1 ", 0.1]),
    (Fraction, ["1/3", "0.5", 2]),
    (dt.date, [DAY, DAY + "T00:00:00", DAY + "T00:00:00Z"]),
    (dt.datetime, [DAY, DAY + " 09:30", DAY + "t09:30:00z", DAY + "T09:30:00.5+0100", DAY + "T09:30:00.1234567"]),
    (dt.time, ["09:30", "09:30:00.25Z", "09:30:00-03:00"]),
    (dt.timedelta, [90, 1.5, -3, "PT1H30M", "-P1W", "P1Y2M3DT0.5S", "1 day, 2:03:04", "01:02:03.5", "-00:00:01", "3d"]),
    (ipaddress.IPv4Address, ["192.0.2.1"]),
    (Colour, ["red", "blue"]),
    (Level, [1, 2, "1", 2.0]),
    (Literal["a", "b"], ["a", "b"]),
    (Literal[1, "a", None], [1, "a", None]),
]
OTHERS = [
    (Any, [1, "a", None, [1], {"a": 1.5}]),
    (complex, ["1+2j", 2]),
    (re.Pattern, ["^a$"]),
    (Rights, [1, 3]),
    (Shouted, ["A", "a"]),
    (tuple[()], [[]]),
    (collections.Counter[str], [{"a": 2}]),
    (int | str, [1, "1", 1.0]),
    (int | float | bool, [1, 1.5, True, "1"]),
    (list[int] | list[str], [[1], ["1"], []]),
    (Annotated[int, limit.Gt(0), limit.MultipleOf(5)], [5, "10", 0, 7]),
    (Annotated[float, limit.MultipleOf(0.1)], [0.3, 0.35]),
    (Annotated[str, limit.Len(1, 2), limit.Predicate(str.islower)], ["a", "A", "abc"]),
    (Annotated[dt.date, limit.Ge(dt.date(2027, 1, 1))], [DAY, "2026-01-31"]),
    (Annotated[list[int], BeforeValidator(lambda v: v.split(",") if isinstance(v, str) else v)], ["1,2", [1]]),
    (Annotated[str, Field(pattern=r"^\w+$")], ["Zoë", "a b"]),
    (Box[int] | Cat | None, [{"item": "1"}, {"kind": "cat", "lives": "1"}]),
    (StrictInt, [1, "1", 1.0]),
    (Box[int], [{"item": 1, "other": 2}]),
    (Point, [[1], ["1", DAY], {"x": 1}, {"x": 1, "day": DAY}]),
    (Cat | Dog, [{"kind": "dog"}, {"name": "Rex"}, {"lives": "3"}, {}]),
    (Annotated[Cat | Dog, Field(discriminator="kind")], [{"kind": "dog"}, {"kind": "cat", "lives": 1}, {}]),
    (Loose, [{"from": " ab "}, {"from_": 12, "count": "2"}, {"from": "a", "other": 1}]),
    (Strict, [{"n": 1}, {"n": "1"}, {"n": 1, "m": 2}]),
    (Configured, [{"name": "AB"}]),
    (Checked, [{"count": 1}, {"count": 0}]),
]
STRAYS = [None, "", "x", 2, 2.5, True, "inf", [], ["x"], {}, {"x": "x"}]


def make(rng, depth):
    """Return a hint, a function that makes values for it, and its innermost hint."""
    if depth == 0:
        hint, values = rng.choice(SCALARS + OTHERS)
        return hint, lambda: rng.choice(values + STRAYS if rng.random() < 0.3 else values), hint
    hint, one, leaf = make(rng, depth - 1)
    key, keys = rng.choice([(str, ["a"]), (int, ["1"]), (float, ["1.5"]), (bool, ["true"]), (Level, ["2"])])

    def several():
        return [one() for _ in range(rng.randrange(3))]

    arrays = [list[hint], Sequence[hint], tuple[hint, ...], collections.deque[hint], Several[hint]]
    objects = [dict[key, hint], Mapping[key, hint], collections.OrderedDict[key, hint]]
    shapes = [
        (rng.choice(arrays), several),
        (rng.choice(objects), lambda: {rng.choice(keys): one()}),
        (rng.choice([Box, Entry, Page])[hint], lambda: {"item": one()} | rng.choice([{}, {"n": "3"}])),
        (tuple[int, hint], lambda: [1, one()]),
        (Annotated[hint, "A note."] | None, lambda: rng.choice([one(), None])),
    ]
    return *rng.choice(shapes), leaf


def is_deliberate_refusal(leaf, message):
    """Say whether docs/types.md lists this among what pydantic takes and jaigent does not."""
    is_text = getattr(leaf, "__origin__", leaf) in (dt.date, dt.datetime, dt.time, ipaddress.IPv4Address)
    return (
        message.endswith(("not true", "not false", "not True"))  # a boolean as a number
        or message.endswith('not "inf"')  # no number of JSON
        or (is_text and re.search(r"must be a string.*, not [\d.]+$", message))  # a number as a date or an address
        or re.search(r'unknown argument "x.*\.other"', message)
    )


def judge(adapter, leaf, value, message, received):
    """Return how a call compares with pydantic. received is empty if the call was refused."""
    try:
        want = adapter.validate_json(json.dumps(value))
    except TypeError:  # what its Fraction does with a list
        return "taken" if received else "refused"
    except ValueError:
        return "taken" if received else "refused" if "bad arguments" in message and '"x' in message else "unclear"
    if not received:
        return "deliberate" if is_deliberate_refusal(leaf, message) else "not taken"
    return "equal" if received == [want] and type(received[0]) is type(want) else "unequal"


def register(registry, settings):
    rng, received, cases = random.Random(1), [], []
    plain = [(hint, values + STRAYS, hint) for hint, values in SCALARS + OTHERS]
    nested = [make(rng, rng.randint(1, 3)) for _ in range(300)]
    for i, (hint, values, leaf) in enumerate(plain + nested):

        def take(x):
            received.append(x)

        take.__annotations__ = {"x": hint}
        registry.register(tool(name=f"take_{i}", read_only=True)(take))
        values = values if isinstance(values, list) else [values() for _ in range(8)]
        cases.append((f"take_{i}", hint, values, leaf))

    def compare():
        counts, faults = collections.Counter(), []
        for name, hint, values, leaf in cases:
            adapter = TypeAdapter(hint)
            for value in values:
                received.clear()
                message = registry.call(name, {"x": value})
                outcome = judge(adapter, leaf, value, message, received)
                counts[outcome] += 1
                if outcome not in ("equal", "refused", "deliberate"):
                    faults.append(f"{outcome}: {hint} given {value!r}: {received or message}")
        assert not faults, f"{len(faults)} faults:\n" + "\n".join(faults[:70])
        assert counts["equal"] > 1500 and counts["refused"] > 500, counts
        return dict(counts)

    registry.register(Tool("compare", "Compare with pydantic.", {}, compare, read_only=True))
