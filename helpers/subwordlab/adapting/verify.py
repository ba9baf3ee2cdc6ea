"""Encode the same texts with each runtime that can open a model, and compare the ids."""

import json
import shutil
import subprocess
from collections.abc import Callable, Iterable
from itertools import chain
from os.path import commonprefix
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tokenizers
from sentencepiece import SentencePieceProcessor

from subwordlab.adapting.load import load_tokenizer, sentencepiece_beside
from subwordlab.chores.notes import LabError, import_extra, one_line
from subwordlab.chores.workspace import StrPath, read_file
from subwordlab.pipeline import Form, in_form
from subwordlab.reading.files import Corpus
from subwordlab.tokenizer import Tokenizer, steps_of

if TYPE_CHECKING:
    import pandas as pd

Encode = Callable[[list[str]], list[list[int]]]

HARD_TEXTS = [
    "The DNA of 3 cats, 서울의 ㈜ m², আমি বই পড়ি। Café 🙂",
    "  two  spaces\tand a tab ",
    "a <s> b</s><unk> <0x41>",
    "বিশ্ববিদ্যালয়ের শিক্ষার্থীরা ১৯৭১ সালে র\u200d্যালি করে।",
    "대한민국의 수도는 서울이다. 2024년에 DNA를 읽었다.",
    "हिन्दी में किताब। ภาษาไทยที่นี่ 漢字とかな ሰላም። Привет, كِتاب 👩\u200d🔬",
    "I'M sure it's 1234567.89, isn't it?! x_y.z(0x1F) -->",
    "def f(x):\r\n\n\tif x:\n        return [x]  \n",
]
_NOT_IN_NFC = "ক\u09c7\u09beন\u09cb সম\u09df প\u09dcি, \u1112\u1161\u11ab글, cafe\u0301"


def verify(
    folder: StrPath, texts: Corpus | None = None, *, gguf: StrPath | None = None, **reading: Any
) -> "pd.DataFrame":
    """Encode hard texts, and any corpus, with each runtime that is installed and applies.

    `folder` holds a `tokenizer.json`, and the right ids are those of `load_tokenizer(folder)`.
    `gguf` is its file for llama.cpp. `texts` and the `reading` options are those of `load_corpus`.
    The table has a row for each `runtime`. Its `verdict` is "agrees", "differs" or "not tried",
    and its `detail` gives the first difference, or the reason.
    """
    import pandas as pd

    from subwordlab.reading.options import Reading
    from subwordlab.reading.rows import documents

    tok = load_tokenizer(folder)
    if not tok.path or tok.path.name != "tokenizer.json":
        raise LabError(f"{folder} is not a folder with a tokenizer.json. Export it first.")
    if gguf and not Path(gguf).is_file():
        raise LabError(f"There is no file {gguf}. Give the .gguf file that the converter wrote.")
    if reading and texts is None:
        raise LabError("The reading options need a corpus. Add --corpus (texts= in Python).")
    path, pieces = tok.path, sentencepiece_beside(tok)
    openers: dict[str, Callable[[], Encode]] = {
        "tokenizers": lambda: with_tokenizers(read_file(path)),
        "transformers": lambda: with_transformers(path.parent),
        "SentencePiece": lambda: with_sentencepiece(pieces),
        "tiktoken": lambda: with_tiktoken(tok, tok.to_tiktoken()),
        "llama.cpp": lambda: _with_llama(gguf),
    }
    runtimes, results = {}, {}
    for name, opener in openers.items():
        try:
            runtimes[name] = opener()
        except LabError as error:
            results[name] = "not tried", str(error)

    batches: Iterable[list[str]] = ([text] for text in [*HARD_TEXTS, _NOT_IN_NFC])
    if texts is not None:
        reading.setdefault("whole_files", True)
        batches = chain(batches, documents(texts, Reading(**reading)))
    form, number = _form_of(tok), 0
    for batch in batches:
        number += len(batch)
        normal = [in_form(form, text) for text in batch]
        # These two do not normalise, and llama.cpp takes one text for each start of its program.
        given = {"tiktoken": normal, "llama.cpp": ["\n".join(normal)]}
        for name in list(runtimes):
            if found := first_difference(tok, runtimes[name], given.get(name, batch)):
                results[name] = "differs", found
                del runtimes[name]
    for name in runtimes:
        caveat = f", if you put them in {form} first" if form and name in given else ""
        results[name] = "agrees", f"The same ids on {number:,} texts{caveat}."
    rows = [(name, *results[name]) for name in openers]
    return pd.DataFrame(rows, columns=["runtime", "verdict", "detail"])


def first_difference(tok: Tokenizer, encode: Encode, texts: list[str]) -> str:
    """Describe the first place at which a runtime's ids are not `tok`'s, or return ""."""
    for right, given in zip(tok.encode(texts), encode(texts), strict=True):
        if right != given:
            start = len(commonprefix([right, given]))
            right, given = right[start : start + 6], given[start : start + 6]
            return f'At "{one_line(tok.decode(right))}" it gives {given}, not {right}.'
    return ""


def require_agreement(tok: Tokenizer, name: str, encode: Encode, texts: list[str]) -> None:
    """Refuse to write files from which a runtime would get other ids."""
    if found := first_difference(tok, encode, texts):
        raise LabError(
            f"Cannot export {tok.name}: {name} would give other ids than it does. {found} "
            "Use a BPE or Unigram model made by subwordlab train."
        )


def _form_of(tok: Tokenizer) -> Form:
    """Return the normal form that a tokenizer.json starts with."""
    first, *_ = steps_of(json.loads(tok.native.to_str())["normalizer"]) or [{}]
    return first["type"] if first.get("type") in ("NFC", "NFKC") else None


# Each runtime, as its users call it. None adds tokens around a text, or finds special ones in it.


def with_tokenizers(content: bytes) -> Encode:
    native = tokenizers.Tokenizer.from_buffer(content)
    native.encode_special_tokens = True
    return lambda texts: [e.ids for e in native.encode_batch_fast(texts, add_special_tokens=False)]


def with_transformers(folder: StrPath, **options: Any) -> Encode:
    auto = import_extra("transformers", "models", "This").AutoTokenizer
    try:
        opened = auto.from_pretrained(folder, trust_remote_code=False, **options)
    except Exception as error:
        raise LabError(f"AutoTokenizer does not open the folder: {one_line(str(error))}") from None
    plain = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
    return lambda texts: opened(texts, **plain)["input_ids"]


def with_sentencepiece(content: bytes) -> Encode:
    if not content:
        raise LabError("The folder has no SentencePiece model.")
    return SentencePieceProcessor(model_proto=content).encode


def with_tiktoken(tok: Tokenizer, encoding: Any) -> Encode:
    plain = encoding.special_tokens_set - {tok.vocab[i] for i in tok.special_ids}
    return lambda texts: encoding.encode_batch(texts, allowed_special=plain, disallowed_special=())


def _with_llama(gguf: StrPath | None) -> Encode:
    if not (gguf and shutil.which("llama-tokenize")):
        raise LabError("It needs --gguf FILE, and llama.cpp's llama-tokenize on PATH.")
    flags = "--stdin --ids --no-bos --no-escape --no-parse-special --log-disable"
    command = ["llama-tokenize", "--model", str(gguf), *flags.split()]

    def encode(texts: list[str]) -> list[list[int]]:
        done = subprocess.run(command, input=texts[0].encode(), capture_output=True)
        if done.returncode:
            said = one_line(done.stderr.decode(errors="replace").strip()[-300:])
            raise LabError(f"llama.cpp fails on {gguf}: {said} Convert the model again.")
        return [json.loads(done.stdout)]

    return encode
