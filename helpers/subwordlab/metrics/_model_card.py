"""What a tokenizer is, how it was trained, and how to load it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from subwordlab.tokenizer import Tokenizer, model_of
from subwordlab.training import TrainConfig, record_of

_ALGORITHMS = {
    "bpe": "BPE, which keeps joining the commonest pair",
    "unigram": "Unigram, which picks the likeliest pieces",
    "wordpiece": "WordPiece, which takes the longest piece that fits",
    "word": "A list of whole words",
    "char": "A list of single characters",
}
_LIBRARIES = {
    "huggingface": ("Hugging Face tokenizers", "tokenizers", "Tokenizer.from_file({})"),
    "spm": ("SentencePiece", "sentencepiece", "SentencePieceProcessor(model_file={})"),
}
_ALWAYS = ("method", "normalization", "byte_fallback", "seed")
_NEVER = ("corpus", "name", "out", "variants", "vocab_size", "workers", "scheduler", "holdout")


@dataclass(frozen=True)
class ModelCard:
    """A field is None where the model has no file, or no record of its training."""

    name: str
    meaning: str
    vocab_size: int
    source: str | None  # a file, or a name on the Hub
    load: str | None
    corpus: str | None
    settings: dict[str, Any] | None

    @property
    def settings_text(self) -> str | None:
        def spelt(value: object) -> str:
            return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

        return ", ".join(f"{k}={spelt(v)}" for k, v in (self.settings or {}).items()) or None


def model_card(name: str, tok: Tokenizer, page: Path | None = None) -> ModelCard:
    """In a `page`, which may be passed on, a file goes by its place beside it, or by its name."""
    model, record = model_of(tok), record_of(tok)
    library, module, call = _LIBRARIES[tok.library]
    meaning = f"{'Byte-level ' * model.byte_level}{_ALGORITHMS[tok.algorithm]}, in {library}"
    path = tok.path and tok.path.absolute()
    if path and page:
        top = page.absolute().parent if path.is_relative_to(page.absolute().parent) else path.parent
        path = path.relative_to(top)
    source = model.hub_name or (path and str(path))
    load = corpus = settings = None
    if source:
        call = "Tokenizer.from_pretrained({})" if model.hub_name else call
        load = (
            f"import subwordlab as swl\ntok = swl.load_tokenizer({source!r})\n"
            f"# Or, with the plain library:\nimport {module}\n"
            f"tok = {module}.{call.format(repr(source))}"
        )
    if "variant" in record:
        given, facts = record["settings"], record["corpus"]
        names = [Path(place).name or place for place in given.get("corpus") or ["text in memory"]]
        names[5:] = [f"{len(names) - 5} more"] * (len(names) > 5)
        amount = f"{facts.get('read', 0):,} documents, {facts.get('bytes', 0) / 1e6:,.2f} MB"
        corpus = f"{', '.join(names)} ({amount})"
        if held := facts.get("heldout"):
            corpus += f", less {held['documents']:,} held out"
        usual = TrainConfig().model_dump(mode="json")
        settings = {"vocab_size": record["vocab_size"]["target"]} | {
            key: Path(value).name if key == "parity" else value
            for key, value in given.items()
            if key in _ALWAYS or (key not in _NEVER and value != usual.get(key))
        }
    return ModelCard(name, meaning, tok.vocab_size, source or None, load, corpus, settings)
