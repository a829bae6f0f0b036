"""How many threads PhysX gets for a stage."""

from ..model import names
from ..model.rows import Rows

# Handing a step to the thread pool costs about 1 ms, which is repaid only by a step of about 5 ms or more.
# benchmarks/threads.py measures both. A joint costs as much as four free bodies.
_BODIES_PER_JOINT = 4
_FEWEST_BODIES_FOR_THREADS = 4000


def needs_threads(rows: Rows) -> bool:
    instances = (rows[path].cell("protoIndices") for path in rows.of_type(names.POINT_INSTANCER))
    bodies = len(rows.with_schema(names.RIGID_BODY)) + sum(len(cell.numbers()) for cell in instances if cell)
    return bodies + _BODIES_PER_JOINT * len(rows.of_type(*names.JOINT_TYPES)) >= _FEWEST_BODIES_FOR_THREADS
