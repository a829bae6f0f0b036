"""The line on which a prim stands."""

import re

import pytest
import stages
from pxr import Usd

from omni.ovstage_physics.usd.source_lines import SourceLines

AWKWARD = '''#usda 1.0
(
    doc = """def "a" { (
    """
)
# def "a" {
def Xform "a" (
    customData = { dictionary b = { string c = "def \\"b\\" }" } }
    variants = { string size = "big" }
    variantSets = "size"
) {
    float x.timeSamples = { 0: 1, }
    variantSet "size" = {
        "small" { def "b" {}
}
        "big" (doc = "}") {
            def "b" {}
        }
    }
    def Cube 'c'
    {}
}
def "b" {}
'''


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_strings_comments_metadata_and_variants_do_not_mislead(tmp_path, line_end):
    (file := tmp_path / "a.usda").write_text(AWKWARD, newline=line_end)
    stage, lines = Usd.Stage.Open(str(file)), SourceLines()
    assert [lines.place_of(stage, path, None).line for path in ("/a", "/a/b", "/a/c", "/b")] == [7, 17, 20, 23]
    stage.Export(binary := str(tmp_path / "a.usdc"))
    assert lines.place_of(Usd.Stage.Open(binary), "/a", None) is None


def test_every_prim_of_a_real_robot_is_found_on_its_line():
    stage, lines = Usd.Stage.Open(str(stages.shared_asset("humanoid"))), SourceLines()
    text = stages.shared_asset("humanoid").read_text().splitlines()
    for prim in stage.Traverse():
        assert re.search(rf'def .*"{prim.GetName()}"', text[lines.place_of(stage, prim.GetPath(), None).line - 1])
