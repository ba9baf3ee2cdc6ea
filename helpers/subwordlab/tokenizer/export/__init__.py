"""A tokenizer in the formats of other programs, a file for each."""

__all__: list[str] = []
