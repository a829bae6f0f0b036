"""The reference text that follows each command's options in `--help`. A blank line separates paragraphs."""

import re

_INPUTS = """
An input is a USD file, a .usdz package, a folder, a quoted glob, or a .txt, .lst or .list file with one of those on
each line, where # starts a comment. A file that you name is always checked. One that is found in a folder is left out
if it only makes up another input: as a sublayer, a reference or payload on the default prim, plain geometry with no
kind or assetInfo, or a payload that is no component or assembly.
"""

_TEXTS = {
    "run": """
--record writes one time sample for each step, of rigid bodies, links and point instancers, and plays in any USD viewer.

--trace writes each axis's position, target, velocity and effort, with the units in the header. It is a log for
--commands, so a row has the targets that act from then on.

--watch runs until Ctrl-C. A layer that cannot be read keeps its last good version.

JSON: steps, device, bodies, built, findings and log.
""",
    "inspect": """
Sections: Findings hold on this prim now. Surprises are authored values that are dropped, unread or replaced. Engine
values are read back from ovphysx. Derived values are what its parser computes, such as sizes under the world scale.

Parser defaults are those of ovphysx 0.7. Vehicles, particles and deformables have none, and are not read back. After a
live edit, the engine's mass follows at the next step. in_articulation comes from the joint graph, and misses a joint
that closes a loop; built_as is the engine's own answer.

JSON: findings, engine, derived, state and columns. A column's default_formula says how its parser default follows the
stage's units, and its note explains a marker such as a mass of -1.
""",
    "check": f"""{_INPUTS}
If --select or --ignore drops a cause, its consequences show in its place. Both also limit --fix, and --select sets the
setting ignore aside. --static waives RB.001, applies RB.COL.002, and runs no experiments. A rerun counts for at most
180 steps of --budget.

--fix repeats up to four times, while a fix uncovers another fault. The findings and the exit status are those of the
new layer. In JSON, fix lists what was fixed, and what the engine built before and after. An MJCF's contype and
conaffinity are not in the USD, so only `compare` sees them.

An unreadable file gives exit status 2, after the others are checked, and no baseline is written. A baseline is JSON
with the format ovstage-physics-baseline and the version 1. Its file names are relative to itself.

A SARIF result points at the strongest text layer that sets the value, or else at line 1. Its fingerprint is that of the
id, the prim and the column, so an alert survives edits around it.

pre-commit passes no deleted files or settings to --used-in. `pre-commit run --all-files` checks everything.
""",
    "robot": """
Each test runs on the robot alone, with its targets at its starting pose. Except in `floor`, a free base is held in the
air. `step` and `range` move each axis that has a stiffness and mimics no other, one at a time. Of identical robots, one
is tested. Bodies that are joined outside an articulation are no robot.

The data sheet is for the starting pose, in stage units with degrees. An acceleration drive's gains are given as the
equivalent force drive's. That is an estimate: PhysX softens them, by 1% to 40% where measured. At a step of 1/60 s, a
drive above about 10 Hz overshoots less than its damping ratio suggests.

JSON, for each joint: limits, stiffness, damping, max_effort (0 with no drive), gravity_effort, inertia (with armature),
natural_frequency (Hz, with the other axes held), damping_ratio, and step. That has rise_time (10% to 90%), overshoot (a
fraction), settling_time (to within 5%), error and saturated. For each robot: tests, and test_details.
""",
    "tune": """
It first writes what the source gives: an MJCF's servos, and the effort limits of a URDF or an MJCF. A joint whose gains
then pass is left alone, unless --frequency is given. New gains that fail a test that passed, or make a finding worse,
are dropped. An effort limit is never raised.

Without --frequency, the stiffness is raised from that of 10 Hz until gravity deflects the joint by at most 0.25 deg or
0.5 mm. On a free base, half the robot's weight may deflect it by 8 times that. A finger reaches its effort limit at an
error of a tenth of its range. A finger is a branch under 0.2 m long beside another or, without --frequency, the last
joint of a chain. A joint that had no stiffness gets its starting position as its target.

It leaves mimic joints and ball joints alone. So it does with these, if they have no stiffness: velocity drives, wheels,
rotors, and all joints of a robot with a closed linkage.

JSON: robots and findings of the new layer, before, tuned and remarks.
""",
    "compare": """
All known differences are removed at once, and each is put back to see whether it matters. If a gap remains, the search
tries the fixes of `check` and the authored settings. A rerun counts for 180 steps of --budget. A run that is chaotic
within 0.25 s is never said to agree. omni.physx is not given the animation of bodies.

With MuJoCo it compares masses, inertias, limits, gains, springs, effort limits, armature, joint friction, gravity, the
step rate, and the friction and filtering of each pair in contact.

With a log, the model starts at the first measured pose. A time shift of up to a step and half a row is never a cause.
No layer can hold a delay or an encoder offset, so --fix leaves those.

In a ROS bag, a JointState is a measurement, unless its topic's name has command, cmd, target, goal, desired, setpoint
or reference in it. A trajectory controller's state gives both. A JointTrajectory's targets are interpolated linearly.

JSON: reference, agrees, findings and runs. With --fix also after, which decides the exit status.
""",
    "diff": """
A part counts as renamed if exactly one new part of its kind has its place, or else its name. Values are in each stage's
own units. Differences below 1 in 100,000, 1 micrometre or 0.002 deg are rounding. Meshes are compared point by point,
and an animated value at the first time that it differs. The order of prims is no change, though a chaotic run may end
elsewhere for it. If only the findings differ, the exit status is 0.

JSON: changes (each with prim, what, old, new and unit), new_findings, gone_findings and robots. what is a column's
name, or a word such as added, removed, renamed, position, radius or gravity.
""",
    "view": """
In the 3D pane, click to select, drag to orbit, right-drag to pan and scroll to zoom. Frame fits the selection.
""",
    "batch": f"""{_INPUTS}
In --out: report.html, pages/, junit.xml, results.jsonl, batch.json (the shard and the options), changes.json (with
--compare) and set-aside.jsonl (earlier results that a later run did not use).

A line of results.jsonl has file, status (ok, findings, error, crashed or timeout), findings, coverage, built, device,
poses (a digest of all final poses, and a sample of 32), seconds, timings, layers (the SHA-256 of each file used),
options and versions, whose format is 1. A file that failed has reason and log, and gives exit status 1. Unless it timed
out, it gets one more try if its worker had run other files.

--compare matches files by name, or else by their path below the library's folder. It does not change the exit status.
To compare two finished batches, repeat the newer command with it.

An idle worker holds about 250 MB, and a GPU gets two workers at most. --max-memory does not count GPU memory.

--ray takes HOST:PORT, ray://HOST:PORT or local, which stays on loopback. Each file takes one core, and half a GPU if
the cluster has any. Nodes may join and leave.

--kit needs NVIDIA's licence accepted: set OMNI_KIT_ACCEPT_EULA=yes if you do.
""",
}


def help_text(command: str) -> str:
    """With each paragraph on one line, for the terminal to wrap. Empty for a command that has none."""
    return re.sub(r"(?<!\n)\n(?!\n)", " ", _TEXTS.get(command, "").strip())
