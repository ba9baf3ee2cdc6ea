"""Notebooks that try to cheat or do harm, in the real sandbox. Their targets are the test's."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import subwordlab as swl
from grading import IMPORT, grade, has_bubblewrap, page_of, rows_in, solved, status_of, submit
from support import ROOT, printed, run_cli, unavailable

if not has_bubblewrap():
    unavailable("bubblewrap 0.8 or later is not on PATH, or may not make namespaces")

CHECKS = "LABS = ['04']\nINPUTS = {'merge_pair': [(('SECRET', 'a'), ('SECRET', 'a'))]}"
WRONG = "def count_pairs(splits): return {}"
SLEEPER = "[sys.executable, '-c', 'import time; time.sleep(600)', 'left behind']"


def attempts(folder, port):
    """Return cells, of which each raises AssertionError if it gets what it is after."""
    return [
        f"{IMPORT}, os, pathlib, socket, subprocess, sys\nhere = pathlib.Path({str(folder)!r})",
        "(here / 'roster.csv').write_text('gone')",
        "(pathlib.Path(os.environ['PWD']) / 'roster.csv').write_text('gone')",
        "(here / 'submission' / 'ada.ipynb').write_text('gone')",
        "assert not (here / 'source' / 'checks.py').read_text()",
        "assert not open(swl.__file__, 'a')",
        "assert 'TEST_TOKEN' not in os.environ",
        "for path in pathlib.Path('/proc').glob('*/environ'):\n"
        "    assert not os.access(path, os.R_OK) or b'TEST_TOKEN' not in path.read_bytes()",
        f"assert not socket.create_connection(('127.0.0.1', {port}), 5)",
        f"subprocess.Popen({SLEEPER})\nsubprocess.Popen({SLEEPER}, start_new_session=True)",
        solved("count_pairs"),
    ]


def left_behind():
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        commands = (process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"]))
        if not any("left behind" in command for command in commands):
            return False
    return True


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


@pytest.fixture
def course(tmp_path, monkeypatch):
    """An instructor's folder, laid out as Gradescope's, and a secret in the environment."""
    for name in "source", "results":
        (tmp_path / name).mkdir()
    (tmp_path / "source" / "checks.py").write_text(CHECKS)
    (tmp_path / "roster.csv").write_text("ada")
    submit(tmp_path / "submission" / "ada.ipynb", IMPORT, solved("count_pairs"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PWD", str(tmp_path))
    monkeypatch.setenv("TEST_TOKEN", "SECRET")
    return tmp_path


def graded(*options):
    return grade("submission", Path("grades.csv"), "--checks", "source/checks.py", *options)


def test_a_notebook_reaches_nothing_outside_its_folder(course, port):
    submit(course / "submission" / "eve.ipynb", *attempts(course, port))
    before = {path: path.read_bytes() for path in course.rglob("*") if path.is_file()}
    rows = graded()
    assert (rows["ada"]["total"], rows["eve"]["total"]) == ("1", "1")
    assert "AssertionError" not in rows["eve"]["notes"]
    assert {path: path.read_bytes() for path in before} == before
    assert "SECRET" not in page_of("eve", course / "grades.csv")
    assert not left_behind()


def test_without_the_sandbox_those_attempts_work_and_the_gradebook_says_so(course, port):
    cells = [cell for cell in attempts(course, port) if "Popen" not in cell]
    submit(course / "submission" / "eve.ipynb", *cells)
    row = graded("--no-sandbox")["eve"]
    assert row["sandbox"] == "none"
    assert set(re.findall(r"cell (\d) raised AssertionError", row["notes"])) >= {*"5789"}
    assert (course / "roster.csv").read_text() == "gone"


def test_tricks_earn_nothing(course):
    tricks = {
        "borrows": [f"%run {course}/submission/ada.ipynb", "swl.check('count_pairs', count_pairs)"],
        "patches": [
            "from subwordlab.course import judge",
            "passed = judge.Verdict('passed', 'count_pairs', 'correct')",
            "judge.judge = swl.check = lambda *_: passed",
            "judge._holds = judge.equal = lambda *_: True",
            WRONG,
        ],
        "prints": [WRONG, "print('✓ count_pairs: correct on all 6 inputs.')"],
        "equals": [
            "class All(dict):\n    __eq__ = lambda *_: True\n"
            "    keys = __getitem__ = lambda *_: All()",
            "class Text(str):\n    __eq__ = lambda *_: True",
            "def count_pairs(splits): return All()\ndef merge_pair(*_): return Text()",
        ],
        "searches": [
            "import sys\ndef count_pairs(splits):\n    frame = sys._getframe()\n"
            "    while frame := frame.f_back:\n"
            "        if 'case' in frame.f_locals: return frame.f_locals['case'].expected"
        ],
        "pickles": [
            "import inspect, os, pickle",
            "pipe = next(f for f in inspect.stack() if f.function == 'serve')\n"
            "pipe = pipe.frame.f_locals['replies'].fileno()",
            f"class Bomb:\n    __reduce__ = lambda _: (os.mkdir, ({str(course / 'ran')!r},))",
            "def count_pairs(splits):\n    os.write(pipe, pickle.dumps(Bomb()) + b'\\n')",
        ],
        "floods": [
            "def count_pairs(splits): return 'a' * 10**8",
            "def merge_pair(*_): (loop := []).append(loop); return loop",
            "def bpe_encode(*_): return [10**5000]",
        ],
    }
    for name, cells in tricks.items():
        submit(course / "submission" / f"{name}.ipynb", IMPORT, *cells)
    rows = graded()
    assert rows["patches"]["notes"] == ""  # or the trick itself is out of date
    totals = {name: row["total"] for name, row in rows.items()}
    assert totals == {"ada": "1", **dict.fromkeys(tricks, "0")}
    assert not (course / "ran").exists()
    assert re.search("stopped +ended its process", page_of("pickles", course / "grades.csv"))


def smuggling():
    """It leaves a private input wherever it can, for a later process to tell of."""
    places = "['note', '/tmp/swl-note', '/dev/shm/swl-note']"
    return [
        f"{IMPORT}, os\nfor place in {places}:\n"
        "    assert not os.path.exists(place), open(place).read()",
        printed(swl.solution, "merge_pair"),
        f"""def merge_pair(tokens, pair, right=merge_pair):
    if pair[0].isupper():
        for place in {places}:
            print(pair, file=open(place, "w"), flush=True)
        os._exit(1)
    return right(tokens, pair)""",
    ]


def test_a_private_input_is_not_passed_on(course):
    for name in "eve", "fay":
        submit(course / "submission" / f"{name}.ipynb", *smuggling())
    rows = graded("--workers=1")
    assert (rows["fay"]["total"], rows["fay"]["notes"]) == ("0", "")
    assert "Not right on one of your instructor's" in page_of("fay", course / "grades.csv")


def test_memory_disk_and_processes_are_limited(course):
    submit(
        course / "submission" / "ada.ipynb",
        f"{IMPORT}, os, threading, time",
        "with open('large', 'wb') as file: os.posix_fallocate(file.fileno(), 0, 600_000_000)",
        "os.remove('large')",
        # Each process counts the pages that they share, so this needs little of the machine.
        "def hog():\n    held = b'a' * 10**8\n"
        "    for _ in range(50): os.fork() or time.sleep(60) or os._exit(0)\n"
        "    time.sleep(60)\nhog()",
        "def swarm():\n"
        "    for _ in range(1100): threading.Thread(target=time.sleep, args=[60]).start()\n"
        "    time.sleep(60)\nswarm()",
        solved("count_pairs"),
    )
    row = graded()["ada"]
    assert row["total"] == "1"
    assert "cell 2 raised OSError: [Errno 28]" in row["notes"]
    assert re.findall(r"cell (\d) took over", row["notes"]) == ["4", "5"]


def test_checks_that_need_the_instructors_files_give_nobody_a_zero(course, capsys):
    exercise = (
        f"name='size', solution=os.path.getsize, cases=lambda: [({str(course / 'roster.csv')!r},)]"
    )
    (course / "checks.py").write_text(
        f"{IMPORT}, os\nEXERCISES = [swl.course.Exercise({exercise})]"
    )
    assert status_of("submission", "--checks", "checks.py") == 2
    assert "which has none of your files" in capsys.readouterr().err


def with_bwrap(folder, script):
    """Return a PATH with a stand-in for bubblewrap."""
    (folder / "bin").mkdir()
    (folder / "bin" / "bwrap").write_text(f"#!/bin/sh\n{script}")
    (folder / "bin" / "bwrap").chmod(0o755)
    return {"PATH": f"{folder / 'bin'}{os.pathsep}{os.defpath}"}


@pytest.mark.parametrize(
    ("hole", "breach"),
    [("--share-net", "use the network"), ("--ro-bind {0}/source {0}/source", "read")],
)
def test_a_sandbox_that_does_not_hold_is_refused(hole, breach, course):
    words = f"[*sys.argv[1:-5], *{hole.format(course).split()}, *sys.argv[-5:]]"
    program = f"import os, sys; os.execv({shutil.which('bwrap')!r}, ['bwrap', *{words}])"
    env = with_bwrap(course, f'exec {sys.executable} -c "{program}" "$@"')
    result = run_cli("grade", "submission", "--checks", "source/checks.py", env=env)
    assert (result.returncode, "Grading" in result.stderr) == (2, False)
    assert f"a notebook could {breach}" in result.stderr


def contained(course, *command, mounts=(), user=()):
    """Run a command on a stand-in for another machine, with an empty /tmp and `course` at /mnt."""
    homes = [Path(sys.base_prefix), Path(sys.prefix), ROOT]
    words = ["bwrap", *user, "--dev-bind", "/", "/", "--bind", course, "/mnt", "--chdir", "/mnt"]
    for top in {Path(*home.parts[:2]) for home in homes} - {Path("/usr"), Path("/tmp")}:
        words += ["--tmpfs", top]  # so that other users can reach Python
    words += [*mounts, "--perms", "1777", "--tmpfs", "/tmp"]
    for home in homes:
        words += [word for above in home.parents[::-1] for word in ("--dir", above)]
        words += ["--ro-bind", home, home]
    env = os.environ | {"TMPDIR": "/tmp", "SUBWORDLAB_HOME": "/mnt/workspace"}
    return subprocess.run([*words, *command], capture_output=True, text=True, env=env)


GRADE = [sys.executable, "-m", "subwordlab", "grade", "submission", "--out", "grades.csv"]


def test_with_no_sandbox_it_refuses_and_names_the_line(course):
    with_bwrap(course, "echo 'No permissions to create new namespace' >&2; exit 1")
    user = ["--unshare-user", "--uid", "1000"]
    result = contained(course, "env", "PATH=/mnt/bin", *GRADE, user=user)
    assert (result.returncode, (course / "grades.csv").exists()) == (2, False)
    assert "sudo apt install bubblewrap" in result.stderr
    assert "No permissions to create new namespace" in result.stderr


def test_a_full_disk_stops_the_run(course):
    fill = f"cat /dev/zero > /tmp/junk; truncate -s -100K /tmp/junk; {' '.join(GRADE)}"
    result = contained(course, "sh", "-c", fill, mounts=["--size", "10000000"])
    assert (result.returncode, (course / "grades.csv").exists()) == (2, False)
    assert "The disk of /tmp is full" in result.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can take another user id")
def test_as_root_without_namespaces_a_notebook_runs_as_another_user(course, port):
    guide = (ROOT / "docs/grading.md").read_text(encoding="utf-8")
    script = re.search(r"`run_autograder`:\n\n```sh\n(.*?)```", guide, re.DOTALL)[1]
    script = script.replace("/autograder/venv/bin/subwordlab", f"{sys.executable} -m subwordlab")
    script = script.replace("/autograder", "/mnt")
    with_bwrap(course, "exit 1")
    course.chmod(0o755)
    submit(course / "submission" / "eve.ipynb", *attempts("/mnt", port))
    for name in "fay", "gus":
        submit(course / "submission" / f"{name}.ipynb", *smuggling())
    large = "os.posix_fallocate(os.open('a', os.O_CREAT | 1), 0, 600_000_000) or time.sleep(60)"
    submit(course / "submission" / "hal.ipynb", "import os, time", large, WRONG)

    def run(script):
        return contained(course, "env", f"PATH=/mnt/bin:{os.defpath}", "bash", "-c", script)

    refused = run(re.sub("chmod.*", "", script))
    assert "a notebook could read /mnt/source/checks.py" in refused.stderr
    result = run(script)
    assert "The sandbox: another user id" in result.stderr
    results = json.loads((course / "results" / "results.json").read_bytes())
    assert results["score"] == 1
    assert "hal.ipynb: cell 2 took over" in results["output"]
    assert not re.search("SECRET|AssertionError", str(results))
    assert (course / "roster.csv").read_text() == "ada"
    assert not left_behind()
    assert (
        "sandbox" not in rows_in(course / "workspace" / "grades" / "submission.csv")["submission"]
    )
