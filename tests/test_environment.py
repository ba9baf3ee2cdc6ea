"""environment.yml asks for what pyproject.toml does."""

import tomllib

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support import ROOT

PYPI_NAMES = {"matplotlib-base": "matplotlib", "python-xxhash": "xxhash"}


def bounds(lines):
    requirements = map(Requirement, lines)
    return {canonicalize_name(PYPI_NAMES.get(r.name, r.name)): r.specifier for r in requirements}


def test_the_two_lists_agree():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    *conda, on_linux, installer, pip = yaml.safe_load((ROOT / "environment.yml").read_bytes())[
        "dependencies"
    ]
    *from_pypi, the_course = pip["pip"]
    listed = bounds([*conda, installer, *from_pypi])

    assert on_linux == {"sel(linux)": "bubblewrap>=0.8"}
    assert the_course == "--editable ."
    assert project["requires-python"] in map(str, listed.pop("python"))
    assert listed == bounds([*project["dependencies"], "pip"])
