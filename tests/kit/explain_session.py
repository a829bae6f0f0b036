"""Run by test_kit.py: Why?, Try and Apply after a slider's move and under a log, and then a comparison."""

import os
import sys
from pathlib import Path

from isaac import SETTINGS, find, started, texts

home, extensions, upright, pick, hinge, omni_physx = sys.argv[1:]
SHOULDER = "/World/arm/shoulder"

with started(home, extensions) as isaac:
    import omni.kit.commands

    isaac.settings.set(f"{SETTINGS}/isolation", "always")
    isaac.settings.set(f"{SETTINGS}/enabled", True)
    isaac.enable()
    (controls,), (controller,) = isaac.live("Controls"), isaac.live("Controller")
    window, panel, answers = controls.window, controls.panel.root, controls.answers
    window.position_x, window.position_y, window.width, window.height = 120, 0, 560, 1000

    def opened(file):
        isaac.timeline.stop()
        isaac.usd.open_stage(file)
        isaac.until(lambda: controller.state == "Stopped")
        isaac.sees(panel, "Select a prim")
        return isaac.usd.get_stage()

    def play_for(seconds):
        """Of simulated time, so that a slow machine makes the same run."""
        end = controller.simulation.time + seconds
        isaac.until(lambda: controller.simulation.time >= end)
        isaac.draw()

    def settles(low, high):
        """Until the panel shows the joint at rest between those angles."""

        def shown(name):
            return float((lines := texts(panel))[lines.index(name) + 1].split()[0])

        isaac.draws_until(lambda: low < shown("position") < high and abs(shown("velocity")) < 15, panel)

    def answered(request):
        """Kit's frames go on meanwhile."""
        frames = []
        assert request.is_running
        longest = isaac.until(lambda: frames.append(None) or not request.is_running)
        print(f"{len(frames)} frames while it worked, the longest of {longest:.2f} s", flush=True)
        assert request.answer, request.status
        isaac.sees(panel, request.answer.headline)
        return len(frames)

    # An arm that stands upright, and is too weak to reach out.
    stage = opened(upright)
    root, session = stage.GetRootLayer(), stage.GetSessionLayer()
    authored = root.ExportToString()
    isaac.usd.set_selected_prim_paths([SHOULDER], True)
    isaac.timeline.play()
    isaac.sees(panel, "Effort budget")
    settles(-91, -89)
    play_for(0.5)
    isaac.drag(find(panel, "target 0"), 0.13, 0.5, lambda: play_for(0.2))
    play_for(1)
    settles(40, 70)
    target = find(panel, "target 0").model.as_float
    assert abs(target) < 10
    actuator, gravity = find(panel, "bar actuator"), find(panel, "bar gravity")
    assert actuator.name == "error_edge" and actuator.computed_width > 20  # at its effort limit
    assert abs(actuator.screen_position_x + actuator.computed_width - gravity.screen_position_x) < 3  # they oppose

    isaac.click(find(panel, "why"))
    played = controller.simulation.time
    assert answered(answers.why) > 10 and controller.simulation.time > played
    (cause,) = (finding for finding in answers.why.findings if finding.confirmed_by)
    assert (cause.id, cause.prim) == ("drive-too-weak", SHOULDER) and cause.time > 0.5
    isaac.screenshot("why.png")
    isaac.usd.set_selected_prim_paths(["/World/arm/fore"], True)
    isaac.sees(panel, "Effort budget", is_there=False)
    isaac.click(find(panel, "finding drive-too-weak"))
    assert isaac.usd.get_selected_prim_paths() == [SHOULDER]
    isaac.sees(panel, "Effort budget")

    isaac.click(find(panel, "try drive-too-weak"))
    isaac.sees(panel, "Being tried")
    settles(target - 1, target + 1)
    assert root.ExportToString() == authored and not omni.kit.commands.history
    isaac.screenshot("try.png")
    isaac.click(find(panel, "take back tried 0"))
    isaac.sees(panel, "Being tried", is_there=False)
    settles(40, 70)
    isaac.click(find(panel, "try drive-too-weak"))
    isaac.sees(panel, "Being tried")
    isaac.click(find(panel, "apply drive-too-weak"))
    isaac.timeline.stop()
    isaac.draw()
    assert "maxForce" in root.ExportToString() and not session.subLayerPaths
    omni.kit.commands.history.pop().undo()
    assert root.ExportToString() == authored

    # A gripper that drops its block under a log.
    stage = opened(pick)
    assert not answers.why.answer
    isaac.click(find(panel, "log file"))
    isaac.type("pick.cs")
    isaac.click(find(panel, "play log"))
    isaac.sees(panel, "pick.cs does not exist")
    find(panel, "log file").model.set_value("pick.csv")
    isaac.click(find(panel, "play log"))
    isaac.sees(panel, "Playing pick.csv: ended")
    isaac.timeline.stop()
    isaac.click(find(panel, "why"))
    answered(answers.why)
    (cause,) = (finding for finding in answers.why.findings if finding.confirmed_by)
    assert "/World/block " in cause.message and cause.message.replace("/World/block", "block") in texts(panel)
    isaac.click(find(panel, f"try {cause.id}"))
    isaac.timeline.play()
    isaac.sees(panel, "Playing pick.csv: ended")
    assert stage.GetAttributeAtPath("/World/block.xformOp:translate").Get()[2] > 0.1
    isaac.screenshot("log.png")

    # A hinge that only ovphysx locks.
    earlier, stage = stage.GetSessionLayer(), opened(hinge)
    assert not earlier.subLayerPaths
    packages = Path(os.environ["OVSTAGE_PHYSICS_HOME"], f"omni.physx-110.0-python3.{sys.version_info.minor}")
    isaac.click(find(panel, "compare"))
    isaac.sees(panel, "under its own licence")
    isaac.screenshot("consent.png")
    isaac.click(find(panel, "decline"))
    isaac.sees(panel, "under its own licence", is_there=False)
    assert not answers.comparison.status and not list(packages.parent.glob("omni.physx*"))
    isaac.click(find(panel, "compare"))
    isaac.sees(panel, "under its own licence")
    isaac.click(find(panel, "download"))
    isaac.sees(panel, "pip could not install")  # it has no index here
    packages.parent.mkdir(exist_ok=True)
    packages.symlink_to(omni_physx)
    isaac.click(find(panel, "compare"))
    assert answered(answers.comparison) > 10
    cause = next(finding for finding in answers.comparison.findings if finding.confirmed_by)
    isaac.click(find(panel, f"divergence {cause.prim}"))
    isaac.sees(panel, "Measured against omni.physx.")
    assert [finding.marks for finding in controls.panel.prim.divergences] == [cause.marks]
    isaac.screenshot("compare.png")
    isaac.enable(False)
    print("the divergence is on", cause.prim, flush=True)
