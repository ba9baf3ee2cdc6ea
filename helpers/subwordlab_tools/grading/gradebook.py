"""Grading a folder or a zip of submissions, from the files to the gradebook."""

import multiprocessing
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import regex

from subwordlab.chores.notes import LabError, note, warn
from subwordlab.chores.workspace import workspace, write_text
from subwordlab_tools.grading.checks import tried_checks
from subwordlab_tools.grading.files import SHEETS, files_in, sheets_with
from subwordlab_tools.grading.marks import DOUBT, Marks
from subwordlab_tools.grading.run import marked_file
from subwordlab_tools.grading.sandbox import OTHER_USER, probed_sandbox
from subwordlab_tools.grading.students import students_of


def grade(args: Namespace) -> Path:
    """Run and score every notebook, write the CSV and the pages, and return the CSV's path."""
    source, results = args.source, args.gradescope
    table = args.out or workspace() / "grades" / f"{source.name.removesuffix('.zip')}.csv"
    for target in table, results or table:  # learn this now, and not in an hour
        if target.is_dir():
            raise LabError(f"{target} is a folder. Give --out and --gradescope a file name each.")
        write_text(target.with_name(".subwordlab-trial"), "").unlink()
    files = list(files_in(source))
    students = [(source.name, files, False)] if results else students_of(files, args.names)
    if not students:
        raise LabError(f"There is no .ipynb file in {source}. Give the students' notebooks.")
    secrets = [table, args.checks or table, *(list(source.glob("[!.]*")) or [source])]
    sandbox = "none" if args.no_sandbox else probed_sandbox(secrets)
    checks = tried_checks(args.checks, sandbox)

    asked = {name for lab in checks.labs or SHEETS for name in SHEETS[lab]}
    for file in files:
        file.sheets = sheets_with(asked, file.sheets)
        if not (file.skipped or file.sheets or checks.own):
            file.skipped = "it holds no exercise of this assignment"
    notebooks = [file for file in files if not file.skipped]
    note(f"Grading {len(notebooks)} notebooks. The sandbox: {sandbox}.")
    # Workers are processes, since only a main thread can stop a judge's endless loop. Mere users
    # would see each other's files, and so take turns.
    with ProcessPoolExecutor(args.workers, multiprocessing.get_context("spawn")) as pool:
        each = map if sandbox == OTHER_USER or args.workers == 1 else pool.map
        try:
            for number, done in enumerate(each(partial(marked_file, args, sandbox), notebooks)):
                vars(notebooks[number]).update(vars(done))
                note(f"{number + 1} of {len(notebooks)}: {done.path}")
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.kill()
            raise

    everyone, table = [Marks(checks, *student) for student in students], _room_for(table)
    if results:
        _write(_room_for(results), everyone[0].for_gradescope())
    taken: set[str] = set()
    for marks in everyone:  # each page gets a name that is safe and distinct on any system
        stem = "_".join(regex.findall(r"[\p{L}\p{M}\p{N}]+", marks.name))[:50]
        while stem.casefold() in taken or regex.fullmatch(
            r"(?i)|con|prn|aux|nul|com\d|lpt\d", stem
        ):
            stem = f"{stem[:50]}_{len(taken)}"
        taken.add(stem.casefold())
        _write(_pages(table) / f"{stem}.html", "\n".join(marks.page()))
    last = {"sandbox": sandbox} if args.no_sandbox else {}
    _write(table, _csv_of([(*marks.row(), last) for marks in everyone]))

    note(f"Students: {len(everyone)}. Their feedback pages are in {_pages(table)}.")
    for file in files:
        if file.skipped:
            warn(f"{file.path}: not graded, since {file.skipped}")
    if doubted := [name for name, _, in_doubt in students if in_doubt]:
        warn(f"Check who is who. For each of {', '.join(doubted)}, {DOUBT}.")
    if len({marks.out_of for marks in everyone}) > 1:
        warn("The rows differ in out_of. To mark everyone on the same labs, set LABS in --checks.")
    return table


def _csv_of(rows: list[tuple]) -> str:
    """A cell stays empty where a student has no such column."""
    import pandas as pd  # not sooner: on Gradescope, the notebook needs the memory

    groups = [pd.DataFrame(group, dtype=object) for group in zip(*rows, strict=True)]
    groups[1] = groups[1][sorted(groups[1], key=lambda heading: heading.split("_")[0])]  # by lab
    # Without the mark, Excel garbles Korean and Bengali.
    return "\ufeff" + pd.concat(groups, axis=1).to_csv(index=False, lineterminator="\r\n")


def _write(path: Path, text: str) -> None:
    write_text(path, text.encode(errors="backslashreplace").decode())


def _pages(table: Path) -> Path:
    return table.with_name(f"{table.stem}-feedback")


def _room_for(table: Path) -> Path:
    """Move an earlier result aside. Any other file, or one that is held open, keeps its name."""

    def first_free() -> Path:
        name, number = table, 0
        while name.exists() or _pages(name).exists():
            number += 1
            name = table.with_stem(f"{table.stem}.{number}")
        return name

    with suppress(OSError):
        if regex.search(b",total,out_of,|stdout_visibility", table.read_bytes()):
            table.rename(kept := first_free())
            warn(f"The earlier {table.name} is kept as {kept.name}.")
            _pages(table).rename(_pages(kept))
    if (free := first_free()) != table:
        warn(f"{table.name} or its pages are in the way, so the results are in {free.name}.")
    return free
