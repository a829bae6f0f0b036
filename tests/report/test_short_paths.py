"""Prim paths in messages."""

import pytest

from omni.ovstage_physics.report.short_paths import ShortPaths

STAGE = ShortPaths(["/World/left/hand/hull", "/World/right/hand/hull", "/World/cup", "/cup2", "/World/tmp/é", "/rad"])


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("/World/left/hand drops /World/cup.", "left/hand drops cup."),
        ("(/World/right/hand/hull, /World/tmp/é)", "(right/hand/hull, é)"),
        ("/cup2 and / stay", "/cup2 and / stay"),
        ("It names /Old/cup. Is /World/cup meant?", "It names /Old/cup. Is /World/cup meant?"),
        ("/World/cup.usda, a/World/cup and /World/cup-2 are files", None),
        ("/World/gone is missing, at 3 (1/rad)", None),
    ],
)
def test_a_path_is_cut_to_what_no_other_prim_has(message, shown):
    assert STAGE.in_text(message) == (shown or message)
