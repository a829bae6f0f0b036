"""Run by test_kit.py: a body falls by the timeline's clock, whatever that makes of a frame."""

import sys

from isaac import SETTINGS, started

home, extensions, file, release = sys.argv[1:]

with started(home, extensions) as isaac:
    import omni.timeline

    if release == "5":
        omni.timeline.as_in_isaac_sim_5()
    isaac.settings.set(f"{SETTINGS}/enabled", True)
    isaac.enable()
    isaac.usd.open_stage(file)
    (controller,), timeline, stage = isaac.live("Controller"), isaac.timeline, isaac.usd.get_stage()
    for rate, frames_per_tick in ((24, 1), (24, 3), (60, 1), (120, 1), (10, 1)):
        stage.SetTimeCodesPerSecond(rate)
        timeline.set_time_codes_per_second(rate)
        timeline.frames_per_tick = frames_per_tick
        isaac.draw(0.1)
        isaac.until(lambda: controller.state == "Stopped" and not controller.activity)
        timeline.play()
        while timeline.get_current_time() < 0.999:
            isaac.app.update()
            while controller.activity:  # on a busy machine. The stage would run slowly, as it is meant to
                controller.frame(0.0, timeline.get_current_time())
        print(f"fell {100 - stage.GetAttributeAtPath('/ball.xformOp:translate').Get()[2]:.1f} m")
        timeline.stop()
    isaac.enable(False)
