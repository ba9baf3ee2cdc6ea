"""Grading submitted notebooks."""

__all__: list[str] = []
