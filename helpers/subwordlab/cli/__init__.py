"""The `subwordlab` command."""

from subwordlab.cli._main import main

__all__ = ["main"]
