"""`check` against `run` on one robot, and how checking grows with the number of clones."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import scenes

from omni.ovstage_physics import check

LINKS = 6
CLONES = (100, 1_000)


def robot() -> str:
    """A fixed arm with instanced colliders, and one fault on each joint: an armature that ovphysx ignores."""
    links = (
        f"""def Xform "link{index}" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]) {{
            {scenes.placed(0, 0, 0.5 + 0.3 * index)}float physics:mass = 1
            def "collisions" (instanceable = true; references = </Shape>) {{}}
        }}\n"""
        for index in range(LINKS)
    )
    joints = (
        f"""def PhysicsRevoluteJoint "joint{index}" (apiSchemas = ["PhysicsDriveAPI:angular", "PhysxJointAPI"]) {{
            rel physics:body0 = </Robot/link{index - 1}>
            rel physics:body1 = </Robot/link{index}>
            point3f physics:localPos0 = (0, 0, 0.3)
            float drive:angular:physics:stiffness = 10
            float physxJoint:armature = 0.01
        }}\n"""
        for index in range(1, LINKS)
    )
    return f"""
    class Xform "Shape" {{ def Sphere "ball" (apiSchemas = ["PhysicsCollisionAPI"]) {{ double radius = 0.1\n}}\n}}
    class Xform "Robot" (apiSchemas = ["PhysicsArticulationRootAPI"]) {{
        {"".join([*links, *joints])}
        def PhysicsFixedJoint "mount" {{ rel physics:body1 = </Robot/link0>\n}}
    }}"""


def clones(folder: Path, count: int) -> Path:
    each = (
        f'def "r{n}" (references = </Robot>) {{{scenes.placed(n % 32 * 4, n // 32 * 4, 0)}}}\n' for n in range(count)
    )
    return scenes.save(folder, f"clones{count}", "".join(each), robot())


def command_seconds(name: str, file: Path) -> float:
    start = time.perf_counter()
    result = subprocess.run(
        [sys.executable, "-m", "omni.ovstage_physics", name, file, "--device", "cpu"], capture_output=True
    )
    assert result.returncode in (0, 1), result.stderr
    return time.perf_counter() - start


def check_seconds(file: Path) -> tuple[float, int]:
    """In this process, so that starting Python does not flatter the growth."""
    start = time.perf_counter()
    found = check(file, device="cpu").findings
    return time.perf_counter() - start, len(found)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        one = clones(Path(name), 1)
        print("| robot | run, s | check, s | ratio |\n| --- | --- | --- | --- |")
        for file in [one, *map(Path, sys.argv[1:])]:
            pairs = [(command_seconds("run", file), command_seconds("check", file)) for _ in range(3)]
            running, checking = map(min, zip(*pairs, strict=True))
            print(f"| {file.stem} | {running:.2f} | {checking:.2f} | {checking / running:.2f} |")
        check_seconds(one)
        print("\n| clones | check, s | ms a clone | findings |\n| --- | --- | --- | --- |")
        for count in CLONES:
            file = clones(Path(name), count)
            seconds, found = min(check_seconds(file) for _ in range(2))
            print(f"| {count:,} | {seconds:.2f} | {1e3 * seconds / count:.1f} | {found} |")
