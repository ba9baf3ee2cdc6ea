"""What each command does. A room loads a name when it is first used, so each starts quickly."""

import os
import re
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from subwordlab import corpus, course, metrics, tokenizer, training, views
from subwordlab._base import WIKIPEDIAS, LabError, display_path, note, warn

if TYPE_CHECKING:
    from subwordlab.tokenizer import Tokenizer

_TRAIN_FLAGS = ("out", "name", "variants", "vocab_size", "method", "seed", "workers", "scheduler")
_COLUMNS = {
    "tokenizer": "tokenizer",
    "language": "text",
    "vocab_size": "pieces",
    "tokens_per_word": "tokens/word",
    "bytes_per_token": "bytes/token",
    "split_word_rate": "split words",
    "byte_fallback_rate": "byte tokens",
}


def train(args: Namespace) -> None:
    from subwordlab.cli._ekorpkit import parse_overrides

    pairs = [w for w in args.words if re.match(r"\+*[\w.]+=", w) and not os.path.lexists(w)]
    overrides = parse_overrides([_typed(pair) for pair in pairs])
    flags = {name: getattr(args, name) for name in _TRAIN_FLAGS} | _reading_options(args)
    flags["corpus"] = [word for word in args.words if word not in pairs] or None
    config = training.TrainConfig.load(args.config) if args.config else training.TrainConfig()
    config = config.replace(
        **{k: v for k, v in flags.items() if v is not None} | overrides.settings
    )
    if config.corpus is None:
        config = config.replace(corpus="starter")
    if overrides.print_config:
        note(training.as_yaml(config))
    result = training.train_run(config)
    texts = _by_script(result.samples)
    text = min(next(iter(texts.values())), key=lambda sentence: abs(len(sentence) - 50))
    _print_tokens(result.tokenizers, text)
    print("\nOn a sample of the training text (new text needs more tokens):")
    _print_measures(result.tokenizers, texts)
    everything = training.load_tokenizers(result.folder) | result.tokenizers
    report = views.write_report(everything, result.folder / "report.html", texts=texts)
    print(f"\nReport: {report.absolute()}")


def sentences(args: Namespace) -> None:
    from subwordlab.corpus.reading import Reading, Sources

    options = {k: v for k, v in _reading_options(args).items() if v is not None}
    for batch in corpus.documents(Sources(args.words), Reading(**options, announce=True)):
        for document in batch:
            sys.stdout.writelines(f"{sentence}\n" for sentence in corpus.split_sentences(document))


def tokenize(args: Namespace) -> None:
    model = tokenizer.load_tokenizer(args.model)
    offer = tokenizer.model_of(model).byte_level and not (args.ids or args.readable)
    for text in _input_lines() if args.text is None else [_typed(args.text)]:
        if args.ids:
            print(*model.encode(text))
        else:
            print(*map(_shown, model.tokenize(text, readable=args.readable)))
        if offer and not text.isascii():
            note("These pieces spell bytes. For characters, add --readable.")
            offer = False


def compare(args: Namespace) -> None:
    tokenizers = training.load_tokenizers(args.run_dir)
    text = None if args.text is None else _typed(args.text)
    if text is not None:
        _print_tokens(tokenizers, text)
    else:
        warn("Measured on the model-written starter corpus: an illustration only.")
        _print_measures(tokenizers, corpus.starter_sentences(split="heldout"))
    if args.html:
        print(f"\nReport: {views.write_report(tokenizers, args.html, text=text).absolute()}")


def fetch(args: Namespace) -> None:
    names = [name for name in args.words if name in WIKIPEDIAS]
    codes = [word for word in args.words if word not in names]
    for name in names + ([",".join(codes)] if codes else []) or ["enko"]:
        print(corpus.fetch_wikipedia(name, articles=args.articles, seed=args.seed))


def export(args: Namespace) -> None:
    """Export a model into `--out`, or each model of a run into a folder of its own there."""
    place, out = Path(args.source).expanduser(), Path(args.out).expanduser()
    if place.is_dir() and not (place / "tokenizer.json").is_file():
        targets = {out / name: model for name, model in training.load_tokenizers(place).items()}
    else:
        targets = {out: tokenizer.load_tokenizer(args.source)}
    for folder, model in targets.items():
        file = folder / "tokenizer.json"
        if model.path and model.path.resolve() == file.resolve():
            raise LabError(f"The export would overwrite its source, {file}. Choose another --out.")
        try:
            tokenizer.write_transformers_folder(tokenizer.model_of(model), model.name, folder)
        except tokenizer.Unexportable as error:
            if len(targets) == 1:
                raise
            warn(f"{error} The others are exported.")
        else:
            print(folder)


def lab(args: Namespace) -> None:
    root, first = course.find_labs(args.folder)
    if args.copy_only:
        print(display_path(first.parent))
    else:
        course.open_labs(root, first, port=args.port, browser=not args.no_browser)


def book(args: Namespace) -> None:
    settings = course.load_book(args.folder)
    if args.stamp:
        changed = course.stamp_labs(settings)
        for path in changed:
            print(display_path(path))
        source = settings.repository.url or "a wheel"
        note(f"Labs changed: {len(changed)}. They install from {source}.")
        return
    site = course.build_book(settings, out=args.out, rerun=args.rerun, workers=args.workers)
    print(display_path(site / "index.html"), flush=True)
    if args.serve:
        course.serve(site, args.port)


def grade(args: Namespace) -> None:
    limits = {"timeout": args.timeout, "cell_timeout": args.cell_timeout, "workers": args.workers}
    print(display_path(course.grade(args.folder, out=args.out, **limits)))


def _by_script(samples: list[str]) -> dict[str, list[str]]:
    """Return up to 200 sentences for each main script of some documents."""
    from fontTools.unicodedata import script, script_name

    groups: dict[str, list[str]] = {}
    for document in samples:
        scripts = Counter(script(character) for character in document[:200] if character.isalpha())
        name = script_name(scripts.most_common(1)[0][0]) if scripts else "Other"
        groups.setdefault(name, []).extend(corpus.split_sentences(document)[:3])
    largest = sorted(groups.items(), key=lambda group: -len(group[1]))[:4]
    return {name: rows[:200] for name, rows in largest if len(rows) * 20 >= len(largest[0][1])}


def _typed(word: str) -> str:
    """Return an argument as it was typed. An ASCII locale hands UTF-8 over as escaped bytes."""
    try:
        return word.encode(errors="surrogateescape").decode()
    except UnicodeError:
        raise LabError(f"The argument {word!r} is not UTF-8. Use a UTF-8 terminal.") from None


def _reading_options(args: Namespace) -> dict[str, Any]:
    where: dict[str, Any] = {}
    for condition in map(_typed, args.where or ()):
        column, equals, value = condition.partition("=")
        if not column or not equals:
            raise LabError(f"Cannot read --where {condition}. Write it as COLUMN=VALUE.")
        where.setdefault(column, []).append(value)
    return {
        "text_column": args.text_column and _typed(args.text_column),
        "where": {c: values[0] if len(values) == 1 else values for c, values in where.items()}
        or None,
        "encoding": args.encoding,
        "bad_bytes": args.bad_bytes,
        "header": args.header,
        "columns": args.columns and _typed(args.columns),
    }


def _input_lines() -> Iterator[str]:
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            text = line.decode("utf-8-sig" if number == 1 else "utf-8")
        except UnicodeDecodeError:
            raise LabError(
                f"Line {number} of standard input is not UTF-8. "
                "Pipe the file through `subwordlab sentences FILE`, which reads other encodings."
            ) from None
        yield text.removesuffix("\n").removesuffix("\r")


def _shown(piece: str) -> str:
    """Keep a piece on one line, and its control characters away from the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], piece)


def _print_tokens(tokenizers: dict[str, "Tokenizer"], text: str) -> None:
    width = max(map(len, tokenizers))
    for name, model in tokenizers.items():
        pieces = model.tokenize(text)
        print(f"{name:<{width}} {len(pieces):>4} ", *map(_shown, pieces))


def _print_measures(tokenizers: dict[str, "Tokenizer"], texts: dict[str, list[str]]) -> None:
    table = metrics.evaluate(tokenizers, texts).sort_values("language", kind="stable")
    table = table[list(_COLUMNS)].rename(columns=_COLUMNS)
    print(table.to_string(index=False, float_format="{:.3f}".format))
