"""The tokenizers that a command's MODEL words name."""

from collections import Counter
from pathlib import Path

from subwordlab import tokenizer, training
from subwordlab._base import kind_of, short_names


def is_run_folder(word: str) -> bool:
    folder = Path(word).expanduser()
    return kind_of(folder) == "run" and not (folder / "tokenizer.json").is_file()


def open_models(words: list[str]) -> dict[str, "tokenizer.Tokenizer"]:
    """Name each model as briefly as tells it from the others."""
    found: list[tuple[tokenizer.Tokenizer, list[str]]] = []
    for word, short in short_names(words).items():
        place = Path(word).expanduser().absolute()
        if is_run_folder(word):
            for name, tok in training.load_tokenizers(word).items():
                found.append((tok, [name, f"{place.name}/{name}", f"{short}/{name}"]))
        else:
            tok = tokenizer.load_tokenizer(word)
            name = place.parent.name if place.name == "tokenizer.json" else tok.name
            found.append((tok, [name, f"{place.parent.name}/{place.name}", short]))
    uses = Counter(name for _, names in found for name in set(names))
    return {next((n for n in names if uses[n] == 1), names[-1]): tok for tok, names in found}
