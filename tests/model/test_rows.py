"""The tables and the index of paths, against a plain dict and a plain set."""

from hand_written import prim
from hypothesis import given
from hypothesis import strategies as st

from omni.ovstage_physics.model.paths import PathTree, is_under, lineage
from omni.ovstage_physics.model.rows import Rows

PATHS = ["/a", "/a/b", "/a/b/c", "/a/bc", "/ab", "/d/e/f"]
ROWS = [
    None,
    prim("Cube", "PhysicsRigidBodyAPI"),
    *(prim("PhysicsFixedJoint", "", {"physics:body0": [end]}) for end in PATHS[:2]),
]


def test_a_name_that_starts_like_another_is_not_below_it():
    assert list(lineage("/a/b/c")) == ["/a/b/c", "/a/b", "/a"]
    assert [path for path in PATHS if is_under(path, "/a/b")] == ["/a/b", "/a/b/c"]


@given(st.lists(st.tuples(st.sampled_from(PATHS), st.booleans())))
def test_the_tree_lists_what_is_below_a_path_parents_first(changes):
    tree, members = PathTree(), set()
    for path, is_added in changes:
        for collection in (tree, members):
            collection.add(path) if is_added else collection.discard(path)
    for top in ("/", "/d", *PATHS):
        below = list(tree.under(top))
        assert sorted(below) == sorted(path for path in members if is_under(path, top))
        assert not any(is_under(path, later) for index, path in enumerate(below) for later in below[index + 1 :])
        assert tree.has_children(top) == any(path != top for path in below)


@given(st.lists(st.tuples(st.sampled_from(PATHS), st.sampled_from(ROWS))))
def test_the_indexes_follow_every_change_and_a_copy_does_not(changes):
    rows, expected = Rows(), {}
    for path, row in changes:
        copy, before = rows.copy(), dict(expected)
        rows.set(path, row)
        expected = {key: value for key, value in (expected | {path: row}).items() if value}
        assert dict(rows) == expected and dict(copy) == before
        assert sorted(rows.tree.under("/")) == sorted(expected)
        assert sorted(rows.with_schema("PhysicsRigidBodyAPI")) == sorted(
            key for key in expected if expected[key].schemas
        )
        pointing = [(key, "physics:body0") for key in expected if "/a" in expected[key].targets("physics:body0")]
        assert sorted(rows.referrers("/a")) == sorted(pointing)
