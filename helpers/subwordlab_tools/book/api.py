"""The API reference, written from the package's `__all__` lists and docstrings."""

import inspect
import re
from collections.abc import Callable, Iterator
from importlib import import_module

from pydantic import BaseModel

MARKER = "<!-- The book puts the reference here. -->"


def public_names() -> dict[str, dict[str, object]]:
    """Return each module's public objects. One that `subwordlab` itself offers is only there."""
    subwordlab = import_module("subwordlab")
    top = {name: getattr(subwordlab, name) for name in subwordlab.__all__}
    modules = {"subwordlab": top}
    for name in dir(subwordlab):
        if name not in top:
            module = import_module(f"subwordlab.{name}")
            own = [item for item in sorted(module.__all__) if item not in top]
            modules[module.__name__] = {item: getattr(module, item) for item in own}
    return modules


def reference() -> str:
    """Return the reference as MyST Markdown."""
    blocks = []
    for module, objects in public_names().items():
        if objects:
            blocks += [f"## `{module}`", f"```{{py:currentmodule}} {module}\n```"]
            blocks.append(inspect.getdoc(import_module(module)) or "")
            blocks += [_describe(name, value) for name, value in objects.items()]
    return "\n\n".join(blocks)


def _describe(name: str, value: object) -> str:
    if not callable(value):
        return _directive("data", name, f"`{value!r}`")
    text = inspect.getdoc(value) or ""
    if not inspect.isclass(value):
        return _directive("function", name + _signature(value), text)
    if issubclass(value, Exception):
        return _directive("exception", name, text)
    signature = "(**settings)" if issubclass(value, BaseModel) else _signature(value)
    return _directive("class", name + signature, "\n\n".join([text, *_members(value)]), depth=5)


def _members(cls: type) -> Iterator[str]:
    if issubclass(cls, BaseModel):
        yield "\n".join(
            f"- `{name}={field.get_default(call_default_factory=True)!r}`\\\n  {field.description}"
            for name, field in cls.model_fields.items()
        )
    for name, member in vars(cls).items():
        if name.startswith("_") or not hasattr(member, "__get__") or not member.__doc__:
            continue
        value = getattr(cls, name)
        if callable(value):
            kind = "classmethod" if isinstance(member, classmethod) else "method"
            yield _directive(kind, name + _signature(value), inspect.getdoc(value) or "")
        else:
            yield _directive("property", name, inspect.getdoc(value) or "")


def _signature(function: Callable[..., object]) -> str:
    """Return the parameters with their defaults. The docstring says what they take."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return re.sub(r"<function (\w+) at \w+>", r"\1", str(inspect.Signature(parameters)))


def _directive(kind: str, head: str, body: str, depth: int = 4) -> str:
    return f"{':' * depth}{{py:{kind}}} {head}\n\n{body}\n{':' * depth}"
