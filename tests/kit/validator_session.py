"""Run by test_kit.py: NVIDIA's validator starts after the extension, and clears its rules as Isaac Sim's does."""

import sys

from isaac import started

home, extensions, faulty = sys.argv[1:]
with started(home, extensions) as isaac:
    isaac.enable()
    isaac.usd.open_stage(faulty)
    import usd_validation_nvidia as validation

    def ours():
        return validation.CategoryRuleRegistry().get_rules("OvstagePhysics")

    validation.CategoryRuleRegistry().clear()
    isaac.until(ours)
    engine = validation.ValidationEngine(init_rules=False)
    engine.enable_rule(*ours())
    for issue in engine.validate(isaac.usd.get_stage()).issues():
        print("it found", issue.code, flush=True)
    del engine, issue
    isaac.app.extension_manager.set_extension_enabled_immediate("omni.ovstage_physics", False)
    assert not ours()
