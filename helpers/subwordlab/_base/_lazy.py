"""Names that load their module on first use, so that importing a package stays quick."""

import ast
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path


def lazy_names(package: str) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """Return `__getattr__` and `__dir__` for a package.

    It then offers whatever its `if TYPE_CHECKING:` block imports, and lists what `__all__` does.
    """
    module = sys.modules[package]

    @cache
    def homes() -> dict[str, str]:
        nodes = ast.walk(ast.parse(Path(str(module.__file__)).read_bytes()))
        imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
        return {alias.name: str(node.module) for node in imports for alias in node.names}

    def __getattr__(name: str) -> object:
        if (home := homes().get(name)) is None:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        if home == package:
            return import_module(f"{package}.{name}")
        setattr(module, name, value := getattr(import_module(home), name))
        return value

    return __getattr__, lambda: list(module.__all__)
