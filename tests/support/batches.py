"""Libraries of small assets, and running batches on them as a user does."""

import json
import os
import signal
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import stages

_MARK = "BATCH_UNDER_TEST"  # every process of a batch inherits it
_LIMITS = {"OVSTAGE_PHYSICS_LIMITS": "depth=1000000,prims=50000000"}  # so that the bad files get as far as USD


def ball(path, height=1.0, prims="", **units):
    path.parent.mkdir(parents=True, exist_ok=True)
    body = f'def Sphere "ball" ({stages.SOLID}) {{\ndouble radius = 0.1\n{stages.placed((0, 0, height))}\n}}'
    path.write_text(stages.usda(f"{stages.FLOOR}\n{body}\n{prims}", **units))
    return path


def crasher(path):
    """Nested deeply enough to overflow the stack of USD's parser."""
    path.write_text("#usda 1.0\n(\ncustomLayerData = {\n" + "dictionary a = {\n" * 200_000 + "}\n" * 200_001 + ")\n")


def hanger(path):
    """Its sublayer is a pipe that nobody writes to, which blocks as a dead network mount does."""
    os.mkfifo(path.with_name(".pipe.usda"))
    path.write_text("#usda 1.0\n(\nsubLayers = [@./.pipe.usda@]\n)\n")


def glutton(path):
    """Each level holds the one below ten times: ten million prims."""
    levels = (
        f'class "L{level}" {{\n'
        + "".join(f'def "c{n}" (references = </L{level + 1}>) {{}}\n' for n in range(10))
        + "}\n"
        for level in range(7)
    )
    path.write_text(f'#usda 1.0\n{"".join(levels)}class "L7" {{}}\n')


@cache
def offline():
    """A prefix for a command, which then has loopback and no other network, where that is permitted."""
    prefix = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    is_permitted = subprocess.run(["env", *prefix, "true"], capture_output=True).returncode == 0
    return prefix if is_permitted else []


def start(folder, *arguments, env=None, **options):
    line = [*offline(), sys.executable, "-m", "omni.ovstage_physics", *map(str, arguments)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    pipes.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))  # a background job ignores it
    return subprocess.Popen(
        line, cwd=folder, text=True, env={**(env or os.environ), **_LIMITS, _MARK: str(folder)}, **pipes
    )


def finish(process):
    try:
        stdout, stderr = process.communicate(timeout=400)
    finally:
        process.kill()
    assert "Traceback" not in stdout + stderr, stderr
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def run(folder, *arguments, **options):
    return finish(start(folder, *arguments, **options))


def summary(folder, *arguments):
    """What `--json` prints, for a batch that did its work."""
    done = run(folder, *arguments, "--json")
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def results(out):
    lines = [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]
    by_file = {line["file"]: line for line in lines}
    assert len(by_file) == len(lines)
    return by_file


def untimed(out):
    return {
        file: {key: value for key, value in result.items() if key not in ("seconds", "timings")}
        for file, result in results(out).items()
    }


def processes_of(folder):
    def is_marked(process):
        try:
            return f"{_MARK}={folder}".encode() in (process / "environ").read_bytes().split(b"\0")
        except OSError:
            return False

    return [int(each.name) for each in Path("/proc").glob("[0-9]*") if is_marked(each)]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
