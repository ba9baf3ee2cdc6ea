"""The tokenizers that a command's MODEL words name."""

import json
import os
import re
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from subwordlab.adapting.export import tiktoken_files, transformers_files
from subwordlab.adapting.extend import extend as extend_extend
from subwordlab.adapting.load import load_tokenizer
from subwordlab.chores.languages import WIKIPEDIAS
from subwordlab.chores.notes import LabError, note, warn
from subwordlab.chores.run_folder import load_records, load_tokenizers
from subwordlab.chores.settings import TrainConfig, as_yaml
from subwordlab.chores.workspace import (
    check_folder,
    display_path,
    kind_of,
    short_names,
    write_folder,
)
from subwordlab.reading.rows import documents
from subwordlab.reading.wikipedia import fetch_wikipedia
from subwordlab.sentences import split_sentences
from subwordlab.tokenizer import Tokenizer
from subwordlab.views.tokens import telling_sentence
from subwordlab_tools.comparison import compare as compare_comparison
from subwordlab_tools.comparison import print_comparison, print_tokens, shown
from subwordlab_tools.report import write_comparison
from subwordlab_tools.trial import train_and_try


def is_run_folder(word: str) -> bool:
    folder = Path(word).expanduser()
    return kind_of(folder) == "run" and not (folder / "tokenizer.json").is_file()


def open_models(words: list[str]) -> dict[str, Tokenizer]:
    """Name each model as briefly as tells it from the others."""
    found: list[tuple[Tokenizer, list[str]]] = []
    for word, short in short_names(words).items():
        place = Path(word).expanduser().absolute()
        if is_run_folder(word):
            for name, tok in load_tokenizers(word).items():
                found.append((tok, [name, f"{place.name}/{name}", f"{short}/{name}"]))
        else:
            tok = load_tokenizer(word)
            name = place.parent.name if place.name == "tokenizer.json" else tok.name
            found.append((tok, [name, f"{place.parent.name}/{place.name}", short]))
    uses = Counter(name for _, names in found for name in set(names))
    return {next((n for n in names if uses[n] == 1), names[-1]): tok for tok, names in found}


# What each command does. A room loads a name when it is first used, so each starts quickly.


_TRAIN_FLAGS = (
    *("out", "name", "variants", "vocab_size", "method", "holdout", "group_by", "seed"),
    *("workers", "scheduler"),
)


def train(args: Namespace) -> None:
    from subwordlab_tools.ekorpkit import parse_overrides

    pairs = [w for w in args.words if re.match(r"\+*[\w.]+=", w) and not os.path.lexists(w)]
    overrides = parse_overrides([_typed(pair) for pair in pairs])
    flags = {name: getattr(args, name) for name in _TRAIN_FLAGS} | _reading_options(args)
    flags["corpus"] = [word for word in args.words if word not in pairs] or None
    config = TrainConfig.load(args.config) if args.config else TrainConfig()
    config = config.replace(
        **{k: v for k, v in flags.items() if v is not None} | overrides.settings
    )
    if config.corpus is None:
        config = config.replace(corpus="starter")
    if overrides.print_config:
        note(as_yaml(config))
    trial = train_and_try(config)
    comparison = compare_comparison(
        trial.tokenizers,
        trial.sample,
        None,
        basis=trial.basis,
        no_ranking=trial.no_ranking,
    )
    print_comparison(comparison, telling_sentence(trial.sample))
    has_others = load_records(trial.folder).keys() != trial.tokenizers.keys()
    everything = (load_tokenizers(trial.folder) if has_others else {}) | trial.tokenizers
    report = write_comparison(
        comparison, trial.folder / "report.html", samples=args.samples, shown=everything
    )
    print(f"\nReport: {report.absolute()}")


def sentences(args: Namespace) -> None:
    from subwordlab.reading.files import Sources
    from subwordlab.reading.options import Reading

    options = _reading_options(args)
    for batch in documents(Sources(args.words), Reading(**options, announce=True)):
        for document in batch:
            sys.stdout.writelines(f"{sentence}\n" for sentence in split_sentences(document))


def tokenize(args: Namespace) -> None:
    model = load_tokenizer(args.model)
    for text in _input_lines() if args.text is None else [_typed(args.text)]:
        if args.ids:
            print(*model.encode(text))
        else:
            print(*map(shown, model.tokenize(text, readable=args.readable)))


def compare(args: Namespace) -> None:
    from subwordlab_tools.comparison import audit

    tokenizers, report = open_models(args.words), None
    text = None if args.text is None else _typed(args.text)
    wants_figures = text is None or args.corpus or args.parallel or args.json
    if not (wants_figures or args.html):
        return print_tokens(tokenizers, str(text))
    options = _reading_options(args)
    group_by = args.group_by and _typed(args.group_by)
    comparison = audit(tokenizers, args.corpus, args.parallel, group_by, options)
    if args.html:
        report = str(
            write_comparison(comparison, args.html, text=text, samples=args.samples).absolute()
        )
    if args.json:
        tokens = None if text is None else {n: tok.tokenize(text) for n, tok in tokenizers.items()}
        results = comparison.as_dict() | {"tokens": tokens, "report": report}
        return print(json.dumps(results, indent=2, ensure_ascii=False))
    if wants_figures:
        print_comparison(comparison, text)
    else:
        print_tokens(tokenizers, str(text))
    if report:
        print(f"\nReport: {report}")


def fetch(args: Namespace) -> None:
    names = [name for name in args.words if name in WIKIPEDIAS]
    codes = [word for word in args.words if word not in names]
    for name in names + ([",".join(codes)] if codes else []) or ["enko"]:
        print(fetch_wikipedia(name, articles=args.articles, seed=args.seed))


def export(args: Namespace) -> None:
    """Export a model into `--out`, or each model of a run into a folder of its own there."""
    out = Path(args.out).expanduser()
    if is_run_folder(args.source):
        targets = {out / name: tok for name, tok in load_tokenizers(args.source).items()}
    else:
        targets = {out: load_tokenizer(args.source)}
    if args.chat and args.format == "tiktoken":
        raise LabError("tiktoken has no chat templates. Leave out --chat or --format.")
    for folder, model in targets.items():
        check_folder(folder, "export", model.path)
    refusals = []
    for folder, model in targets.items():
        try:
            if args.format == "tiktoken":
                files = tiktoken_files(model)
            else:
                files = transformers_files(model, args.chat)
        except LabError as error:
            refusals.append(error)
        else:
            write_folder(folder, "export", files)
            print(folder)
    if len(refusals) == len(targets):
        raise refusals[0]
    for refusal in refusals:
        warn(f"{refusal} The others are exported.")


def extend(args: Namespace) -> None:
    from subwordlab.reading.files import Sources

    options = _reading_options(args) | {"group_by": args.group_by and _typed(args.group_by)}
    model = extend_extend(args.base, Sources(args.words), args.new_tokens, args.out, **options)
    print(Path(str(model.path)).parent)


def lab(args: Namespace) -> None:
    from subwordlab_tools.copies import find_labs, open_labs

    root, labs = find_labs(args.folder, update=args.update)
    if args.copy_only:
        print(display_path(labs))
    else:
        open_labs(root, labs, port=args.port, browser=not args.no_browser)


def book(args: Namespace) -> None:
    from subwordlab_tools.book.build import build_book, serve
    from subwordlab_tools.book.settings import load_book, stamp_labs

    settings = load_book(args.folder)
    if args.stamp:
        changed = stamp_labs(settings)
        for path in changed:
            print(display_path(path))
        source = settings.repository.url or "a wheel"
        note(f"Files changed: {len(changed)}. The labs install from {source}.")
        return
    site = build_book(settings, out=args.out, rerun=args.rerun, workers=args.workers)
    print(display_path(site / "index.html"), flush=True)
    if args.serve:
        serve(site, args.port)


def grade(args: Namespace) -> None:
    from subwordlab_tools.grading.gradebook import grade as grade_gradebook

    print(display_path(grade_gradebook(args)))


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
    options = {
        "text_column": args.text_column and _typed(args.text_column),
        "where": {c: values[0] if len(values) == 1 else values for c, values in where.items()}
        or None,
        "encoding": args.encoding,
        "bad_bytes": args.bad_bytes,
        "header": args.header,
        "whole_files": args.whole_files,
        "columns": args.columns and _typed(args.columns),
    }
    return {name: value for name, value in options.items() if value is not None}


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
