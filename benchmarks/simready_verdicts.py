"""Our verdicts of the edition 2026.10 against those of NVIDIA's validator, prim by prim.

    python benchmarks/simready_verdicts.py PYTHON FILE...

PYTHON is an interpreter that has simready-foundation-tier-core and usd-core.
"""

import json
import subprocess
import sys
from collections import Counter

from omni.ovstage_physics import check

OTHER_ENGINES = ("MUJOCO.", "NEWTON.")
THEIRS = """
import json, sys
import usd_validation_nvidia as validation
with validation.PluginManager():
    engine = validation.ValidationEngine(init_rules=False, variants=False)
    for rule in validation.CategoryRuleRegistry().get_rules("PhysicsRigidBodies"):
        engine.enable_rule(rule)
    for file in sys.argv[1:]:
        issues = engine.validate(file).issues()
        print(json.dumps([(one.code or one.rule.__name__, str(getattr(one.at, "path", "/"))) for one in issues]))
"""


def by_place(verdicts):
    """They report RB.007 at each collider, and we at its body, so it is compared for the file as a whole."""
    return {(code, "/" if code == "RB.007" else prim) for code, prim in verdicts if not code.startswith(OTHER_ENGINES)}


def main(python, *files):
    lines = subprocess.run([python, "-c", THEIRS, *files], stdout=subprocess.PIPE, check=True).stdout.splitlines()
    agreed, differing = Counter(), Counter()
    for file, line in zip(files, lines, strict=True):
        theirs = by_place((code.removeprefix("com.nvidia.simready."), prim) for code, prim in json.loads(line))
        findings = check(file, 0, select="RB", simready="2026.10", device="cpu", isolated=True).findings
        ours = by_place((one.id.removesuffix("-2026"), prim) for one in findings for prim in one.prims)
        agreed.update(code for code, _ in ours & theirs)
        for side, only in (("ours", ours - theirs), ("theirs", theirs - ours)):
            for code, count in sorted(Counter(code for code, _ in only).items()):
                differing[side, code] += count
                print(f"{file}: only {side}: {code} at {count}, such as {min(p for c, p in only if c == code)}")
    print(f"The same: {agreed.total()} {dict(agreed)}\nDifferent: {differing.total()} {dict(differing)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
