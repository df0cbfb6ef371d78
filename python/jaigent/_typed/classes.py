"""Hints that have a name: enums, aliases, dataclasses, TypedDicts and NamedTuples, generic or not."""

from __future__ import annotations

import sys

from jaigent._typed import docstring
from jaigent._typed.compound import choice, row
from jaigent._typed.core import (
    CHECKED_HERE,
    MISSING,
    Compiler,
    Field,
    Mismatch,
    Unsupported,
    convert_fields,
    loaded,
    object_schema,
    origin_of,
    special_form,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from jaigent._typed.core import Compiled, Convert


def compile_class(compiler: Compiler, hint: Any) -> Compiled | None:
    kind = origin_of(hint)
    if type(kind).__name__ == "TypeAliasType":
        return _named(compiler, hint, _alias)
    if not isinstance(kind, type):
        return None
    if (enum := loaded("enum", "Enum")) is not MISSING and issubclass(kind, enum):
        return _enum(compiler, kind)
    if hasattr(kind, "__dataclass_fields__"):
        return _named(compiler, hint, _dataclass)
    if hasattr(kind, "__required_keys__"):
        return _named(compiler, hint, _typed_dict)
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return _named(compiler, hint, _named_tuple)
    return None


def _enum(compiler: Compiler, kind: Any) -> Compiled:
    schema, convert = choice(kind)
    if kind._missing_.__func__ is loaded("enum", "Enum")._missing_.__func__:
        return schema, convert

    def convert_any(value: object) -> object:
        """Let a Flag, or an Enum with a _missing_ of its own, take more than its members."""
        try:
            return kind(int(value) if schema.get("type") == "integer" and isinstance(value, str) else value)
        except (ValueError, TypeError, AttributeError):
            return convert(value)

    if compiler.output:
        return {key: value for key, value in schema.items() if key != "enum"}, convert
    return schema | {CHECKED_HERE: True}, convert_any


def _named(compiler: Compiler, hint: Any, build: Callable[[Compiler, Any], Compiled]) -> Compiled:
    """Compile a type in place, or by reference where it contains itself."""
    for entered, name, slot in compiler.entered:
        if entered == hint:
            compiler.definitions.setdefault(name, {})
            return {"$ref": f"#/$defs/{name}"}, lambda value: slot[0](value)  # noqa: B023
    name = origin_of(hint).__name__
    if len(compiler.entered) > 40:
        raise Unsupported(f"{name} nests without end")
    while name in compiler.definitions or any(name == entry[1] for entry in compiler.entered):
        name += "_"
    converter: list[Convert] = []
    compiler.entered.append((hint, name, converter))
    try:
        schema, convert = build(compiler, hint)
    finally:
        compiler.entered.pop()
    converter.append(convert)
    if name in compiler.definitions:
        compiler.definitions[name] = schema
    return schema, convert


def _inside(compiler: Compiler, hint: Any) -> Compiler:
    """Return a compiler for the hints written inside a type: with its names and its type arguments."""
    kind = origin_of(hint)
    variables = getattr(kind, "__type_params__", ())
    module = getattr(sys.modules.get(kind.__module__), "__dict__", {})
    is_local = "<locals>" in getattr(kind, "__qualname__", "") and compiler.scope.get("__name__") == kind.__module__
    nested = {name: value for name, value in getattr(kind, "__dict__", {}).items() if isinstance(value, type)}
    scope = nested | (module | compiler.scope if is_local else compiler.scope | module)
    scope |= {named.__name__: named for named in (kind, *variables)}

    inner = type(compiler)(scope, output=compiler.output)
    inner.definitions, inner.entered = compiler.definitions, compiler.entered
    arguments = map(compiler.resolve, getattr(hint, "__args__", ()))
    inner.bindings = dict(zip(variables or getattr(kind, "__parameters__", ()), arguments, strict=False))
    return inner


def _with_bases(compiler: Compiler, hint: Any) -> Iterator[tuple[type, Compiler]]:
    """Yield a class and then its bases, each with the compiler for what it declares."""
    kind = origin_of(hint)
    inner = _inside(compiler, hint)
    yield kind, inner
    for base in vars(kind).get("__orig_bases__", kind.__bases__):
        origin = origin_of(base)
        if hasattr(origin, "__dataclass_fields__") or hasattr(origin, "__required_keys__"):
            yield from _with_bases(inner, base)


def _owners(compiler: Compiler, hint: Any, table: str) -> dict[str, Compiler]:
    """Return, for each member in a class's table, the compiler of the class that declared it."""
    members = getattr(origin_of(hint), table)
    return {
        name: inner
        for base, inner in _with_bases(compiler, hint)
        for name, member in getattr(base, table, {}).items()
        if members.get(name, MISSING) == member
    }


def _member(compiler: Compiler, owner: type, name: str, hint: Any, default: Any = MISSING) -> Field:
    try:
        return compiler.field(hint, default, docstring.parse(owner.__doc__ or "")[1].get(name, ""))
    except Unsupported as error:
        raise Unsupported(f"{owner.__name__}.{name}: {error}") from None


def _alias(compiler: Compiler, hint: Any) -> Compiled:
    return _inside(compiler, hint).compile(origin_of(hint).__value__)


def _dataclass(compiler: Compiler, hint: Any) -> Compiled:
    import dataclasses

    kind = origin_of(hint)
    fields = {}
    members = dataclasses.fields(kind)
    owners = _owners(compiler, hint, "__dataclass_fields__")
    for name, member in kind.__dataclass_fields__.items():
        declared = member.type
        if member not in members:  # a ClassVar, or an InitVar, which only the constructor takes
            if compiler.output or "InitVar" not in str(declared):
                continue
            declared = getattr(owners[name].resolve(declared), "type", object)
        if member.init or compiler.output:
            default = MISSING if member.default is dataclasses.MISSING else member.default
            field = fields[name] = _member(owners[name], kind, name, declared, default)
            field.required = compiler.output or (field.required and member.default_factory is dataclasses.MISSING)

    def convert(value: object) -> object:
        values = convert_fields(fields, value)
        try:
            return kind(**values)
        except (ValueError, AssertionError) as error:  # from __post_init__
            raise Mismatch(str(error) or type(error).__name__, right_type=True) from None

    return object_schema(fields, closed=not compiler.output), convert


def typed_dict_fields(compiler: Compiler, hint: Any) -> dict[str, Field]:
    kind = origin_of(hint)
    fields = {}
    owners = _owners(compiler, hint, "__annotations__")
    for name, declared in kind.__annotations__.items():
        field = fields[name] = _member(owners[name], kind, name, declared)
        # __required_keys__ cannot see into hints that are text.
        declared = owners[name].resolve(declared)
        while hasattr(declared, "__metadata__") or special_form(declared) == "ReadOnly":
            declared = declared.__args__[0]
        form = special_form(declared)
        field.required &= form == "Required" or (form != "NotRequired" and name in kind.__required_keys__)
    return fields


def _typed_dict(compiler: Compiler, hint: Any) -> Compiled:
    fields = typed_dict_fields(compiler, hint)
    return object_schema(fields, closed=not compiler.output), lambda value: convert_fields(fields, value)


def _named_tuple(compiler: Compiler, hint: Any) -> Compiled:
    kind = origin_of(hint)
    inner = _inside(compiler, hint)
    hints = getattr(next(base for base in kind.__mro__ if "_fields" in vars(base)), "__annotations__", {})
    fields = {
        name: _member(inner, kind, name, hints.get(name, object), kind._field_defaults.get(name, MISSING))
        for name in kind._fields
    }
    array, convert_array = row([(f.schema, f.convert) for f in fields.values()], len(kind._field_defaults))

    def convert(value: object) -> object:
        return kind(**convert_fields(fields, value)) if isinstance(value, dict) else kind(*convert_array(value))

    return array if compiler.output else {"anyOf": [object_schema(fields, closed=True), array]}, convert
