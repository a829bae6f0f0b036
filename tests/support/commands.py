"""Running the command line as a user does."""

import json
import re
import subprocess
import sys


def command(*arguments, program=("-m", "omni.ovstage_physics"), **options):
    line = [sys.executable, *program, *map(str, arguments)]
    result = subprocess.run(line, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
    assert "Traceback" not in result.stderr
    result.stderr = re.sub(r"(?m)^[A-Z].*: \d+ s\n", "", result.stderr)  # progress, which depends on the machine
    return result


def document(*arguments, status=0):
    """The one strict JSON document that the command prints."""

    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    result = command(*arguments, "--json")
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout, parse_constant=refuse)
