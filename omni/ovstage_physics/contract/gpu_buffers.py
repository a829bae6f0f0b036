"""PhysX's fixed buffers on the GPU: the column that sizes each, and how its log tells that one is full."""

import re

# By a text in the line. The first match wins.
_COLUMNS = {
    "collisionStackSize": "physxScene:gpuCollisionStackSize",
    "foundLostPairsCapacity": "physxScene:gpuFoundLostPairsCapacity",
    "foundLostAggregatePairsCapacity": "physxScene:gpuFoundLostAggregatePairsCapacity",
    "totalAggregatePairsCapacity": "physxScene:gpuTotalAggregatePairsCapacity",
    "maxDeformableSurfaceContacts": "physxScene:gpuMaxDeformableSurfaceContacts",
    "maxDeformableVolumeContacts": "physxScene:gpuMaxDeformableVolumeContacts",
    "maxParticleContacts": "physxScene:gpuMaxParticleContacts",
    "Contact buffer overflow": "physxScene:gpuMaxRigidContactCount",
    "Force buffer overflow": "physxScene:gpuMaxRigidContactCount",
    "Patch buffer overflow": "physxScene:gpuMaxRigidPatchCount",
    "Friction patch buffer overflow": "physxScene:gpuMaxRigidPatchCount",
}
SIGNS = tuple(_COLUMNS)
_SIZE = re.compile(r"\bto (?:at least )?(\d+)")


def shortfall(line: str) -> tuple[str, int] | None:
    """The column of the buffer that a line says is full, and the size that it asks for, or 0."""
    column = next((column for sign, column in _COLUMNS.items() if sign in line), None)
    size = _SIZE.search(line)
    return (column, int(size[1]) if size else 0) if column else None
