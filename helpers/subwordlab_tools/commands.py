"""What each command does. Its docstring is its `--help`.

Each imports what it needs when it runs, as `swl` does for its names, so that all start quickly.
"""

import json
import os
import re
import sys
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import subwordlab as swl
from subwordlab.chores.languages import WIKIPEDIAS
from subwordlab.chores.notes import LabError, note, one_line, warn
from subwordlab.chores.settings import TrainConfig, as_yaml, output_folder
from subwordlab.chores.workspace import (
    check_folder,
    display_path,
    kind_of,
    scratch_folder,
    short_names,
    write_folder,
)

if TYPE_CHECKING:
    from subwordlab.corpus import TrainingText
    from subwordlab.scale.groups import Sample


def train(args: Namespace) -> None:
    """Train tokenizers on a corpus, and compare them."""
    from subwordlab.chores.heldout import USUAL_SHARE
    from subwordlab.corpus import TrainingText, with_corpus
    from subwordlab.training import train_on
    from subwordlab_tools.ekorpkit import parse_overrides

    pairs = [w for w in args.words if re.match(r"\+*[\w.]+=", w) and not os.path.lexists(w)]
    overrides, print_config = parse_overrides(pairs)
    # A KEY=VALUE word wins over a flag, and a flag over the settings file.
    config = TrainConfig.load(args.config) if args.config else TrainConfig()
    corpus = [word for word in args.words if word not in pairs] or config.corpus
    config = config.replace(**{"corpus": corpus} | settings_in(args) | overrides)
    if print_config:
        note(as_yaml(config))
    if config.holdout is None:
        config = config.replace(holdout=USUAL_SHARE)
    config, source = with_corpus(config)
    folder = output_folder(config, "run")
    with scratch_folder() as work:
        text, sample, basis, no_ranking = _to_score(TrainingText(source, config, work))
        # The report needs pandas. It loads while the trainers run, so that nothing waits for it.
        text.chores.append(lambda: import_module("subwordlab_tools.report"))
        tokenizers = train_on(text, folder)

    from subwordlab_tools import comparison, report

    result = comparison.compare(tokenizers, sample, basis=basis, no_ranking=no_ranking)
    report.print_comparison(result)
    page = report.write_page(result, folder / "report.html", text=None, samples=args.samples)
    print(f"\nReport: {page.absolute()}")


def _to_score(text: "TrainingText") -> tuple["TrainingText", "Sample", str, str]:
    """Return what to train on, what to score on, what that is, and any reason not to rank on it.

    If too few documents can be held out for a ranking, the models learn from them all.
    """
    from subwordlab.chores.heldout import MOST_BYTES

    config, why = text.config, "holdout is 0"
    if config.holdout:
        rest = text.holding_out()
        if (held := rest.held).can_rank:
            basis = f"{held} held out with seed {config.seed}, grouped by {held.grouped_by}."
            if held.missing:
                basis += f" Nothing is held out of {', '.join(held.missing)}."
            if held.too_long:
                basis += f" Documents over 60 KB ({held.too_long:.0%} of the text) are not scored."
            return rest, held, f"{basis} To train on everything, give holdout=0.", ""
        if config.fingerprint:  # a record's model comes out as it was
            text = rest
        why = (
            f"there is too little to hold out, {held}. It takes ten different documents, each "
            "under 60 KB and with lines that no other repeats. Raise holdout, or give compare a "
            "--corpus"
        )
    sample = text.sampler.draw(1, MOST_BYTES)
    basis = f"{sample} of the training text, which flatters. Grouped by {sample.grouped_by}."
    return text, sample, basis, why


def sentences(args: Namespace) -> None:
    """Print a corpus, one sentence a line."""
    from subwordlab.reading.files import Sources
    from subwordlab.reading.options import Reading
    from subwordlab.reading.rows import documents

    for batch in documents(Sources(args.words), Reading(**settings_in(args), announce=True)):
        for document in batch:
            sys.stdout.writelines(f"{sentence}\n" for sentence in swl.split_sentences(document))


def tokenize(args: Namespace) -> None:
    """Print the tokens of a text."""
    tok = swl.load_tokenizer(args.model)
    for text in input_lines() if args.text is None else [args.text]:
        if args.ids:
            print(*tok.encode(text))
        else:
            print(one_line(" ".join(tok.tokenize(text, readable=not args.no_readable))))


def compare(args: Namespace) -> None:
    """Rank any tokenizers on text that they have not seen."""
    from subwordlab_tools import comparison, report

    text, page = args.text, None
    if args.max_vocab:
        if args.parallel or args.words[1:] or not args.corpus:
            raise LabError("A contest takes one folder of entries and --corpus, but no --parallel.")
        result = comparison.contest(Path(args.words[0]), args.max_vocab, **settings_in(args))
    elif text is not None and not (args.corpus or args.parallel or args.json or args.html):
        return report.print_tokens(open_models(args.words), text)
    else:
        result = comparison.compare_on_files(
            open_models(args.words), args.parallel, **settings_in(args)
        )
    tokenizers = result.tokenizers
    # Freeing a large vocabulary would hold up the end. `main` never frees what is in a cycle.
    args.kept = args, result
    if args.html:
        page = str(report.write_page(result, args.html, text, args.samples).absolute())
    if args.json:
        tokens = None if text is None else {n: tok.tokenize(text) for n, tok in tokenizers.items()}
        results = result.as_json() | {"tokens": tokens, "report": page}
        return print(json.dumps(results, indent=2, ensure_ascii=False))
    report.print_comparison(result)
    if text is not None:
        print()
        report.print_tokens(tokenizers, text)
    if page:
        print(f"\nReport: {page}")


def fetch(args: Namespace) -> None:
    """Fetch a sample of Wikipedia into the workspace."""
    names = [word for word in args.words if word in WIKIPEDIAS]
    if codes := [word for word in args.words if word not in names]:
        names.append(",".join(codes))  # the language codes make one corpus together
    for name in names or ["enko"]:
        print(swl.fetch_wikipedia(name, articles=args.articles, seed=args.seed))


def audit(args: Namespace) -> None:
    """List a vocabulary's unreachable, unused and private pieces.

    Each line has an id, a piece and a finding, with tabs between them.
    """
    from subwordlab.reading.files import Sources

    options = settings_in(args)
    texts = None
    if args.corpus:
        texts = swl.load_corpus(Sources(options.pop("corpus")), **options)
    elif options:
        raise LabError("The reading options need a corpus. Add --corpus.")
    table = swl.metrics.audit(args.model, texts)
    for token_id, piece, finding in table.values:
        print(f"{token_id}\t{one_line(piece)}\t{finding}")
    note(f"Findings: {len(table):,}.")


def extend(args: Namespace) -> None:
    """Teach a tokenizer new tokens from a corpus, and keep its old ids."""
    from subwordlab.reading.files import Sources

    tok = swl.extend(args.model, Sources(args.words), args.new_tokens, **settings_in(args))
    print(tok.path.parent)


def export(args: Namespace) -> None:
    """Write folders that transformers or tiktoken opens.

    A model goes into --out, and each model of a run into a folder of its own there.
    """
    from subwordlab.adapting.export import folder_files, tiktoken_files

    if args.chat and args.format == "tiktoken":
        raise LabError("tiktoken has no chat templates. Leave out --chat or --format.")
    out = Path(args.out).expanduser()
    if is_run_folder(args.model):
        targets = {out / name: tok for name, tok in swl.load_tokenizers(args.model).items()}
    else:
        targets = {out: swl.load_tokenizer(args.model)}
    for folder, model in targets.items():
        check_folder(folder, "export", model.path)
    refusals = []
    for folder, model in targets.items():
        try:
            if args.format == "tiktoken":
                files = tiktoken_files(model)
            else:
                files = folder_files(model, args.chat)
        except LabError as error:
            refusals.append(error)
        else:
            write_folder(folder, "export", files)
            print(folder)
    if len(refusals) == len(targets):
        raise refusals[0]
    for refusal in refusals:
        warn(f"{refusal} The others are exported.")


def verify(args: Namespace) -> int:
    """Check that other runtimes give a folder's ids.

    It encodes hard texts, and any --corpus, with each runtime that is installed and applies, and
    exits with 1 if one gives other ids.
    """
    from subwordlab.reading.files import Sources

    options = settings_in(args)
    texts = Sources(options.pop("corpus")) if args.corpus else None
    table = swl.verify(args.folder, texts, gguf=args.gguf, **options)
    for runtime, verdict, detail in table.to_numpy():
        print(f"{runtime:<13}  {verdict:<9}  {detail}")
    return int("differs" in set(table["verdict"]))


def lab(args: Namespace) -> None:
    """Open the course in JupyterLab.

    Outside a clone of the course, the labs are first copied to a folder of yours. A lab that is
    already there is never overwritten.
    """
    from subwordlab_tools.copies import find_labs, open_labs

    root, labs = find_labs(args.folder, update=args.update)
    if args.copy_only:
        print(display_path(labs))
    else:
        open_labs(root, labs, port=args.port, browser=not args.no_browser)


def book(args: Namespace) -> None:
    """Build the course as a web site.

    It runs the labs, and builds the book that book.toml describes. The labs use the Wikipedia in
    your workspace if you have fetched it, and otherwise the starter corpus.
    """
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
    """Score submitted notebooks into a CSV.

    It runs each notebook in a folder or a zip, judges its exercises, and writes a CSV with a row
    for each student, and their feedback pages beside it. The students' code runs in a sandbox.
    """
    from subwordlab_tools.grading import gradebook

    print(display_path(gradebook.grade(args)))


# What several commands share.


def settings_in(args: Namespace) -> dict[str, Any]:
    """Return the flags that were given and that are training settings, such as --encoding."""

    def one_or_list(values: list[str]) -> str | list[str]:
        return values[0] if len(values) == 1 else values

    given = {k: v for k, v in vars(args).items() if k in TrainConfig.model_fields and v is not None}
    if args.text_column:
        given["text_column"] = one_or_list(args.text_column)
    if args.where:
        where = defaultdict(list)
        for condition in args.where:
            column, equals, value = condition.partition("=")
            if not equals:
                raise LabError(f"Cannot read --where {condition}. Write it as COLUMN=VALUE.")
            where[column].append(value)
        given["where"] = {column: one_or_list(values) for column, values in where.items()}
    return given


def is_run_folder(word: str) -> bool:
    folder = Path(word).expanduser()
    return kind_of(folder) == "run" and not (folder / "tokenizer.json").is_file()


def open_models(words: list[str]) -> dict[str, "swl.Tokenizer"]:
    """Open the models that some words name. Two of one name go by where they are."""

    def opened(word: str, place: str) -> list[tuple[str, str, "swl.Tokenizer"]]:
        if is_run_folder(word):
            return [(n, f"{place}/{n}", tok) for n, tok in swl.load_tokenizers(word).items()]
        tok, path = swl.load_tokenizer(word), Path(word).absolute()
        return [(path.parent.name if path.stem == "tokenizer" else tok.name, place, tok)]

    places = short_names(words)
    # A Hub model is mostly a wait for the network. Files load more slowly in threads.
    each: Any = map if all(map(os.path.exists, words)) else ThreadPoolExecutor(8).map
    found = list(chain(*each(opened, places, places.values())))
    uses = Counter(name for name, _, _ in found)
    return {name if uses[name] == 1 else longer: tok for name, longer, tok in found}


def input_lines() -> Iterator[str]:
    for line in sys.stdin.buffer:
        try:
            text = line.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise LabError(
                "Standard input is not UTF-8. "
                "Pipe the file through `subwordlab sentences FILE`, which reads other encodings."
            ) from None
        yield text.removesuffix("\n").removesuffix("\r")
