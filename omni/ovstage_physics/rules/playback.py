"""Showing poses in a host."""

from collections.abc import Iterator

from ..lint.contexts import StageContext
from ..lint.rule import Hit, Reads, rule
from ..model.finding import Severity


@rule("pose-not-shown", Severity.WARNING, reads=Reads.STAGE, fix="Make the instance above it uninstanceable.")
def pose_not_shown(stage: StageContext) -> Iterator[Hit]:
    """A body moves in the engine, and not in the viewport.

    Poses are shown from a sublayer of the session layer. A transform in the session layer itself is stronger, and USD
    discards opinions inside an instance.
    """
    for path, (attribute, layer) in sorted(stage.hidden_poses.items()):
        if attribute:
            message = f"The viewport does not show its motion: {attribute} in {layer} hides the simulated pose."
            yield Hit(message, attribute, fix=f"Move {attribute} from {layer} to the root layer.", prims=(path,))
        else:
            yield Hit("The viewport does not show its motion, because it is inside an instance.", prims=(path,))
