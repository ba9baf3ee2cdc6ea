"""Run the examples in the package's docstrings."""

import doctest
import re
from importlib import import_module

import pytest

from support import ROOT

CORE = "corpus sentences pipeline trainers training tokenizer metrics batches"
WITH_EXAMPLES = {
    ".".join(path.relative_to(ROOT / "helpers").with_suffix("").parts).removesuffix(".__init__")
    for path in ROOT.glob("helpers/**/*.py")
    if re.search("(?m)^ *>>> ", path.read_text(encoding="utf-8"))
}


@pytest.mark.parametrize("name", sorted(WITH_EXAMPLES | {f"subwordlab.{n}" for n in CORE.split()}))
def test_a_module_does_what_its_examples_show(name):
    results = doctest.testmod(import_module(name), optionflags=doctest.ELLIPSIS)
    assert results.attempted and not results.failed
