"""Who is who. Two files are one student's only where a stated layout says so."""

from collections import Counter, defaultdict
from posixpath import basename, commonpath, dirname
from re import Pattern

import regex

from subwordlab.course.content import labs
from subwordlab_tools.grading.files import NO_NOTEBOOK, File

_LABS = "|".join(lab.path.stem.replace("_", "[ _-]") for lab in labs().values())
_LAB = rf"(?i)[ _.-]{{0,9}}(?:{_LABS})|-copy\d+|\.(ipynb|zip)$"
_AROUND_A_NAME = rf"""(?x)(?i) [\ _.-]{{0,9}}(?:{_LABS})
    | (\.(ipynb|txt|json|py|pdf|html|docx?|zip|rar|7z|tar|t?gz))+$
    | ^(copy[\ _]of[\ _])+ | \ ?\(\d\d?\) | (\ -)?\ copy(\ \d\d?)?(?=\.) | -copy\d+
    | 의\ 사본 | \ -\ 복사본"""
_EXPORTED = rf"""(?x) (?:^|/) (?:
    (?P<student>[^/]+?) (?:_(?P<moodle>\d+))? _assignsubmission_
    | (?: (?:LATE_)? (?P<student>anon_[A-Za-z0-9]{{5}})  # Canvas, anonymous or in lower case
        | (?P<student>[^/\ A-Z]+?) _ (?:LATE_|late_)? (?!20\d\d_) (?P<canvas>[1-9]\d+) )
      _ (?: (?!{_LABS}|20\d\d_) [1-9]\d+_ | (?=text\.|link\.) )  # its number is no lab or year
      (?P<own>[^/]*) (?: $ | (?<=\.(?i:zip))/ ) )"""


def _name_on(part: str, noise: str = _AROUND_A_NAME) -> str:
    """Return a file's name, less its suffix, a lab's name and the marks of a copy.

    >>> _name_on("Copy of ada_04_bpe (1).ipynb")
    'ada'
    """
    return regex.sub(noise, "", part).strip(" _-")


def _wrapper(paths: list[str]) -> str:
    """Return the folder that is around all the notebooks, unless it is a lone student's."""
    folders, names = set(map(dirname, paths)), [*map(basename, paths)]
    only_labs = len(folders) < 2 and not any(_name_on(name, _LAB) for name in names)
    if only_labs or (len(names) == 1 and not regex.search(_LABS, names[0])):
        return ""
    return f"{commonpath(folders)}/"


def students_of(files: list[File], pattern: Pattern | None) -> list[tuple]:
    """Return each name, its files, and whether it is in doubt. A README makes no student."""
    work = [file for file in files if file.skipped != NO_NOTEBOOK]
    wrapper = _wrapper([file.path for file in work])
    # For each name and id: the files, each with the name that it gives by itself, if that counts.
    owners: dict[tuple, dict] = defaultdict(dict)
    for file in files:
        *above, last = file.path.removeprefix(wrapper).split("/")
        folders = [name for part in above if (name := _name_on(part, _LAB))]
        if pattern and (given := pattern.search(file.path)) and given["student"]:
            owners[given["student"], ""][file] = ""
        elif found := regex.search(_EXPORTED, file.path):
            # Moodle numbers the students anew in each download, so its id only parts namesakes.
            start = file.path[: found.end("student")]
            twin = rf"{regex.escape(start)}_(?!{found['moodle']}_)\d+_assignsubmission_"
            number = found["canvas"] or (
                found["moodle"] if any(regex.match(twin, f.path) for f in files) else "Moodle"
            )
            own = found["own"] and "".join(folders[:1]) + _name_on(found["own"])
            owners[found["student"], number][file] = own
        elif folders:
            owners[folders[0], ""][file] = "".join(folders[1:]) + _name_on(last, _LAB)
        elif file in work or regex.search(_LABS, last):
            owners[_name_on(last), ""][file] = file.path

    students, namesakes = [], Counter(name for name, _ in owners)
    for (name, number), names_of in owners.items():
        notebooks = [file for file in work if file in names_of]
        known = [file for file in notebooks if file.sheets] or notebooks  # not Untitled.ipynb
        signed = {(lab, names_of[f]) for f in known if names_of[f] for lab in f.sheets or "?"}
        if name and len(signed) == len(dict(signed)):  # no lab is there under two names
            label = f"{name} ({number})" if number and namesakes[name] > 1 else name
            students.append((label, [*names_of], False))
        else:
            students += [(file.path.removeprefix(wrapper), [file], True) for file in notebooks]
    return sorted(students, key=lambda student: student[0])
