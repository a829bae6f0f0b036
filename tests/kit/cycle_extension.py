"""Run by test_kit.py: enables the extension, simulates, disables it, and again."""

import sys

from kernel import running

NAME = "omni.ovstage_physics"
home, extensions, example = sys.argv[1:]
with running(home, "--ext-folder", extensions, "--/log/outputStreamLevel=info") as app:
    manager = app.extension_manager
    for isolated in (False, True, False):
        assert manager.set_extension_enabled_immediate(NAME, True)
        from omni.ovstage_physics import Simulation

        with Simulation(example, "cpu", isolated=isolated) as simulation:
            simulation.step(10)
            print(f"simulated {len(simulation.bodies())} bodies", flush=True)
        del Simulation, simulation
        manager.set_extension_enabled_immediate(NAME, False)
        assert not manager.is_extension_enabled(NAME)
