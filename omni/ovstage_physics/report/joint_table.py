"""A Trace's joints as CSV, with a row for each sample."""

import csv
import io
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..model.cells import Array
from ..model.trace import Trace
from ..model.units import Units


def joint_table(trace: Trace, units: Units) -> Iterator[str]:
    """Its lines. A prim is named by its path, which starts with a slash, so no spreadsheet takes it for a formula."""
    counts = Counter(trace.joints)
    header, columns = ["time [s]"], [trace.times]
    for index, (joint, axis) in enumerate(zip(trace.joints, trace.axes, strict=True)):
        name = joint if counts[joint] == 1 else f"{joint}:{axis}"
        place, effort, factor = ("length", "force", 1.0) if axis == "linear" else ("deg", "torque", np.degrees(1))
        for quantity, unit, values in (
            ("position", place, trace.joint_positions[:, index] * factor),
            ("target", place, _acting_next(trace.position_targets[:, index]) * factor),
            ("velocity", f"{place}/s", trace.joint_velocities[:, index] * factor),
            ("effort", effort, trace.joint_efforts[:, index]),
        ):
            header.append(f"{name} {quantity} [{units.spelled(unit)}]")
            columns.append(values)
        for quantity, unit, values in (
            ("velocity_target", f"{place}/s", trace.velocity_targets[:, index] * factor),
            ("effort_target", effort, trace.effort_targets[:, index]),
        ):
            if np.ptp(values) > 0:  # else it is the stage's own
                header.append(f"{name} {quantity} [{units.spelled(unit)}]")
                columns.append(_acting_next(values))
    csv.writer(line := io.StringIO(), lineterminator="\n").writerow(header)
    yield line.getvalue()
    for seconds, *row in np.column_stack(columns):
        yield ",".join([f"{seconds:.9g}", *(f"{value + 0.0:.6g}" for value in row)]) + "\n"


def _acting_next(commands: Array) -> Array:
    """A sample has the commands of the step before it, and a log's row those of the step after."""
    return np.append(commands[1:], commands[-1:])
