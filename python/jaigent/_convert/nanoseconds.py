"""Keep the nanoseconds that polars and pyarrow drop when they make Python's times."""

from __future__ import annotations

from datetime import datetime, time, timedelta

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Moment:
    """A datetime or a time, with three more digits."""

    def __init__(self, value: datetime | time, nanoseconds: int) -> None:
        whole, _, rest = value.isoformat(timespec="microseconds").partition(".")
        self.text = f"{whole}.{rest[:6]}{nanoseconds:03}{rest[6:]}"

    def isoformat(self) -> str:
        return self.text

    def __str__(self) -> str:
        return self.text.replace("T", " ")


def polars_values(series: Any) -> list[Any]:
    values: list[Any] = series.to_list()
    if not _has_nanoseconds(series.dtype):
        return values
    counts = series.to_physical().to_list()
    return [_polars_value(value, count, series.dtype) for value, count in zip(values, counts, strict=True)]


def arrow_values(column: Any) -> list[Any]:
    values: list[Any] = column.to_pylist()
    if str(column.type) != "time64[ns]":
        return values
    return [_exact(value, count) for value, count in zip(values, column.cast("int64").to_pylist(), strict=True)]


def _has_nanoseconds(dtype: Any) -> bool:
    if hasattr(dtype, "inner"):
        return _has_nanoseconds(dtype.inner)
    if hasattr(dtype, "fields"):
        return any(_has_nanoseconds(field.dtype) for field in dtype.fields)
    return getattr(dtype, "time_unit", None) == "ns" or str(dtype) == "Time"


def _polars_value(value: Any, count: Any, dtype: Any) -> object:
    if value is None or not _has_nanoseconds(dtype):
        return value
    if isinstance(value, list):
        return [_polars_value(item, number, dtype.inner) for item, number in zip(value, count, strict=True)]
    if isinstance(value, dict):
        return {field.name: _polars_value(value[field.name], count[field.name], field.dtype) for field in dtype.fields}
    return _exact(value, count)


def _exact(value: Any, count: int) -> object:
    """Return a value that was made of count nanoseconds, or one with all their digits if it has lost some."""
    if value is None or count % 1000 == 0:
        return value
    if not isinstance(value, timedelta):
        return _Moment(value, count % 1000)
    seconds, fraction = divmod(count, 10**9)
    return f"{timedelta(seconds=seconds)}.{fraction:09}"
