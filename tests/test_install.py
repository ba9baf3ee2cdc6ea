"""The wheel works outside the checkout. course/test_colab_standin.py installs from git."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT

pytestmark = pytest.mark.skipif(
    os.environ.get("SUBWORDLAB_TEST_ALL") != "1",
    reason="builds environments: set SUBWORDLAB_TEST_ALL=1",
)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def names(folder, pattern):
    return {path.name for path in folder.glob(pattern)}


def test_training_and_the_labs_need_no_checkout(tmp_path):
    run("uv", "build", "--python", sys.executable, "--out-dir", tmp_path / "dist", ROOT)
    (source,) = (tmp_path / "dist").glob("*.whl")
    environment, home = tmp_path / "venv", tmp_path / "home"
    run("uv", "venv", "--python", sys.executable, environment)
    run("uv", "pip", "install", "--python", environment, source)
    home.mkdir()
    program = shutil.which(
        "subwordlab", path=environment / ("Scripts" if os.name == "nt" else "bin")
    )
    clean = {
        key: value
        for key, value in os.environ.items()
        if not key.startswith(("SUBWORDLAB", "PYTHONPATH"))
    }

    printed = run(program, "train", cwd=home, env=clean)
    report = home / "workspace" / "tokenizers" / "starter" / "report.html"
    assert printed.splitlines()[-1] == f"Report: {report}"
    run(program, "lab", "--copy-only", cwd=home, env=clean)
    copy = home / "subwordlab-labs"
    assert names(copy, "*.ipynb") == names(ROOT / "labs", "*.ipynb")
    check = "import subwordlab as s; s.solution('glue'); s.quiz('04'); s.course.picture('viterbi')"
    python = shutil.which("python", path=Path(program).parent)
    assert "def glue(" in run(python, "-X", "utf8", "-c", check, cwd=copy, env=clean)
    assert names(copy, "*/*.md") >= names(ROOT / "docs", "*.md")
