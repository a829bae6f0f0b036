"""Logs as people have them."""

import os

import numpy as np
import pytest
import workshop
from workshop import Shop

from omni.ovstage_physics import InputError
from omni.ovstage_physics.model.changeset import Quantity
from omni.ovstage_physics.model.scenario import Scenario
from omni.ovstage_physics.report.joint_table import joint_table
from omni.ovstage_physics.rollout import log_file
from omni.ovstage_physics.rollout.logs import loaded_log
from omni.ovstage_physics.rollout.runner import Runner
from omni.ovstage_physics.simulation.pipeline import Pipeline

pytestmark = pytest.mark.engine
HEADER = "time,slide.position_target,spindle.velocity_target"
CLEAN = f"{HEADER}\n0.0,0.1,1.5\n0.5,0.25,-2\n1.0,0.3,0\n"


@pytest.fixture(scope="module")
def pipeline():
    workshop.lift(shop := Shop(1, 0.01))
    loaded = Pipeline.load(shop.stage, "cpu", "resolved", False)
    yield loaded
    loaded.close()


@pytest.fixture
def load(pipeline, tmp_path):
    def loaded(text):
        (file := tmp_path / "log.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return loaded_log(log_file.read_log(file), pipeline)

    return loaded


SAME = {
    "a byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons and decimal commas": f"{HEADER.replace(',', ';')}\n0;0,1;1,5\n0,5;0,25;-2\n1;0,3;0\n",
    "tabs": CLEAN.replace(",", "\t"),
    "a title and empty rows": "Lift test, run 3\n\n" + CLEAN.replace("\n0.5", "\n,,\n\n0.5") + ",,\n",
    "spaces and letter case": CLEAN.replace(HEADER, " Time , Slide.Position_Target , SPINDLE.velocity_target "),
    "quotes": '"time","slide.position_target","spindle.velocity_target"\n"0","0.1","1.5"\n0.5,0.25,-2\n1,0.3,0',
    "Unix times": f"{HEADER}\n1767139200.25,0.1,1.5\n1767139200.75,0.25,-2\n1767139201.25,0.3,0\n",
    "units": "time [ms],slide.position_target [mm],spindle.velocity_target [deg/s]\n"
    "0,100,85.94367\n500,250,-114.59156\n1000,300,0\n",
    "paths": "lift/spindle.velocity_target,time,/lift/slide.position_target\n1.5,0,.1\n-2,.5,.25\n0,1,.3",
    "NumPy's header": "# " + CLEAN,
    "the index of pandas": f",{HEADER}\n0,0.0,0.1,1.5\n1,0.5,0.25,-2\n2,1.0,0.3,0\n",
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_these_give_the_same_commands(load, text):
    log, passed_over, _ = load(text)
    values = {(one.axis.joint, one.quantity): column.tolist() for one, column in log.channels.items()}
    assert (log.times.tolist(), log.seconds, passed_over) == ([0, 0.5, 1], 1.5, [])
    assert values == {
        ("/lift/slide", Quantity.TARGET_POSITION): pytest.approx([0.1, 0.25, 0.3]),
        ("/lift/spindle", Quantity.TARGET_VELOCITY): pytest.approx([1.5, -2, 0]),
    }


REFUSED = {
    CLEAN.replace("slide.", "slid."): "line 1, column slid.position_target: .*slide",
    CLEAN.replace("position_target", "positon_target"): "line 1: .*Did you mean slide.position_target",
    CLEAN.replace("1.0,", "0.4,"): "line 4: the time goes back, from 0.5 to 0.4",
    CLEAN.replace("0.25", "nan"): "line 3: slide.position_target is 'nan'",
    CLEAN.replace("0.25", "0,25"): "line 3: it has 4 values",
    CLEAN.replace("0.5,", "#N/A,"): "line 3: time is '#N/A'",
    CLEAN[:-3]: "line 4: it has 2 values",
    CLEAN.replace("position_target", "position_target [deg]"): "deg is no unit for it",
    CLEAN.replace("spindle.velocity", "lift/slide.position"): "are the same column",
    CLEAN.replace("_target", ""): "none a command",
    CLEAN.replace("1.0,", "1e9,"): "a log may last 4",
    HEADER: "no row below its header",
    "": "no header",
    CLEAN.encode("utf-16"): "not text in UTF-8",
}


@pytest.mark.parametrize(("text", "said"), REFUSED.items(), ids=list(REFUSED.values()))
def test_these_are_refused_with_their_line(load, text, said):
    with pytest.raises(InputError, match=f"log.csv.*{said}"):
        load(text)


def test_columns_that_are_not_joints_or_are_empty_are_listed(load):
    loaded = load("time,reward,slide.position_target,spindle.effort_target\n0,high,0.1,\n")
    assert loaded.passed_over == ["reward", "spindle.effort_target"]


def test_a_file_beyond_the_limit_is_refused_unread(tmp_path):
    (file := tmp_path / "log.csv").touch()
    os.truncate(file, log_file.MOST_BYTES + 1)
    with pytest.raises(InputError, match="a log may have 2"):
        log_file.read_log(file)


def test_a_row_holds_until_the_next_and_a_traces_table_replays_its_run(pipeline, load):
    def trace_of(text):
        log = load(text).log
        return Runner(pipeline).rollout(Scenario(1.5, log))

    first = trace_of(CLEAN)
    assert first.trace.position_targets[[1, 30, 31, 90], 0].tolist() == pytest.approx([10, 10, 25, 30])
    again = trace_of("".join(joint_table(first.trace, first.units)))
    assert np.allclose(again.trace.joint_positions, first.trace.joint_positions, atol=1e-3)
