"""The README's lines suit every laptop, as far as one computer can tell."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml

from support import ROOT, need, unavailable

README = (ROOT / "README.md").read_text(encoding="utf-8").splitlines()
SH_LINES = [line for line in README if ".venv/bin/pip" in line]
POWERSHELL_LINES = [line for line in README if r".venv\Scripts\pip" in line]
WORKFLOWS = ROOT / ".github" / "workflows"

INTEL_MAC = "x86_64-apple-darwin"
PYTHONS = ["3.11", "3.12", "3.13", "3.14", "3.15"]
# The README's list of computers.
SUPPORTED = {
    "x86_64-unknown-linux-gnu": PYTHONS,
    "aarch64-unknown-linux-gnu": PYTHONS,
    "x86_64-pc-windows-msvc": PYTHONS,
    "aarch64-apple-darwin": PYTHONS,
    INTEL_MAC: PYTHONS[:-1],
}
OLDEST_MACOS = "12.0"

# Prints each statement's words. One that is no plain command, such as `a && b`, stops it.
PARSE = """
$ErrorActionPreference = 'Stop'
$commands = foreach ($statement in [scriptblock]::Create($env:LINES_TO_PARSE).Ast.EndBlock.Statements) {
    if ($statement.GetType().Name -ne 'PipelineAst') { throw "Not a command: $statement" }
    , @($statement.PipelineElements.CommandElements | ForEach-Object {
        if ($_.GetType().Name -eq 'StringConstantExpressionAst') { $_.Value } else { $_.Extent.Text }
    })
}
ConvertTo-Json -Compress -InputObject $commands
"""  # noqa: E501


def run(*command, **variables):
    env = os.environ | variables
    return subprocess.run(command, capture_output=True, encoding="utf-8", cwd=ROOT, env=env)


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or unavailable(
        f"{names[-1]} is not on PATH"
    )


def commands_in(sh_line):
    return [shlex.split(command) for command in sh_line.split("&&")]


@pytest.fixture
def resolve(tmp_path):
    """Ask uv what `pip install` would do on another computer."""
    if os.environ.get("SUBWORDLAB_TEST_ALL") != "1":
        pytest.skip("asks the package index: set SUBWORDLAB_TEST_ALL=1")
    uv = [need("uv").find_uv_bin(), "pip", "install", "--dry-run", "--python", sys.executable]

    def resolve(arguments, platform, python):
        there = ["--target", tmp_path, "--python-platform", platform, "--python-version", python]
        return run(*uv, *there, *arguments, MACOSX_DEPLOYMENT_TARGET=OLDEST_MACOS)

    return resolve


def installs():
    """Return the distinct arguments that the README gives to `pip install`."""
    return sorted({tuple(commands_in(line)[1][2:]) for line in SH_LINES})


def test_the_readme_installs_only_wheels():
    """Left to itself, pip takes a newer release that it must compile over an older wheel."""
    assert [arguments[-1] for arguments in installs()] == [".", ".[test]"]
    assert all("--only-binary :all:" in " ".join(arguments) for arguments in installs())


@pytest.mark.parametrize(
    ("platform", "python"), [(name, python) for name in SUPPORTED for python in SUPPORTED[name]]
)
def test_the_install_resolves(resolve, platform, python):
    plain, with_tests = installs()  # the second holds the first, which is so tried only once
    for arguments in [plain, with_tests] if python == PYTHONS[0] else [with_tests]:
        done = resolve(arguments, platform, python)
        assert done.returncode == 0, done.stderr


def test_the_resolver_refuses_a_release_that_has_no_wheel(resolve):
    arguments = [*installs()[0], "sentencepiece==0.2.3"]
    done = resolve(arguments, INTEL_MAC, PYTHONS[0])
    assert done.returncode != 0
    assert "sentencepiece" in done.stderr and "wheels" in done.stderr


def test_the_powershell_lines_say_what_the_others_do():
    """Windows PowerShell 5.1 has no `&&`, and its execution policy blocks an activation script."""
    changes = {"python3": "python", " &&": ";", ".venv/bin/": ".venv\\Scripts\\"}
    translated = "\n".join(SH_LINES)
    for old, new in changes.items():
        translated = translated.replace(old, new)
    assert translated.splitlines() == POWERSHELL_LINES
    assert "activate" not in translated.lower()


def test_powershell_reads_the_same_words_as_sh():
    powershell = [program("powershell", "pwsh"), "-NoProfile", "-NonInteractive", "-Command"]
    lines = "\n".join(POWERSHELL_LINES)
    done = run(*powershell, PARSE, LINES_TO_PARSE=lines, POWERSHELL_TELEMETRY_OPTOUT="1")
    assert done.returncode == 0, done.stderr
    expected = [words[1:] for line in SH_LINES for words in commands_in(line)]
    assert [words[1:] for words in json.loads(done.stdout)] == expected


def test_the_workflow_runs_the_readmes_test_lines_on_each_system():
    job = yaml.safe_load((WORKFLOWS / "tests.yml").read_bytes())["jobs"]["test"]
    systems = {name.split("-")[0] for name in job["strategy"]["matrix"]["os"]}
    assert systems == {"ubuntu", "windows", "macos"}
    assert {step["shell"]: step["run"].strip() for step in job["steps"] if "run" in step} == {
        "bash": next(line for line in SH_LINES if "pytest" in line),
        "powershell": next(line for line in POWERSHELL_LINES if "pytest" in line),
    }


@pytest.mark.parametrize("name", sorted(path.name for path in WORKFLOWS.iterdir()))
def test_actionlint_passes_the_workflow(name):
    done = run(program("actionlint"), WORKFLOWS / name)
    assert done.returncode == 0, done.stdout + done.stderr
