"""The course as a web site, and the set-up cell that book.toml governs."""

__all__: list[str] = []
