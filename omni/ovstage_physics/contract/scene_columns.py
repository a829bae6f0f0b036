"""The columns of scenes and collision groups, and those that are not any schema's."""

from ..model import names
from ..model.cells import BOOL, DOUBLE, FLT_MAX, MATRIX, NAME, NAME_LIST, PATH, VECTOR, ColumnType
from .column import INT, UINT, Column, Producer, Scaled, api, flag, prim_type, real, targets, token

_SUPPLIED, _COMPUTED = Producer.SUPPLIED, Producer.COMPUTED
_IDENTITY = tuple(float(row == column) for row in range(4) for column in range(4))
WORLD_MATRIX = "omni:fabric:worldMatrix"

PRIM = prim_type(
    "prim",
    Column(names.PRIM_TYPE, NAME, producer=_COMPUTED, when_unset="no type, so no shape, joint or scene"),
    Column(names.SCHEMAS, NAME_LIST, producer=_COMPUTED, when_unset="no API is read"),
    Column(names.XFORM, MATRIX, _IDENTITY, producer=_COMPUTED),
    Column(names.RESET_XFORM_STACK, BOOL, False, producer=_COMPUTED),
    Column(WORLD_MATRIX, MATRIX, producer=Producer.AUTHORED, when_unset="composed from the ancestors"),
    Column(names.PROTO_PATH, PATH, producer=_COMPUTED, when_unset="not an instance"),
)
STAGE_UNITS = prim_type(
    "stage_units",
    Column(names.METERS_PER_UNIT, DOUBLE, 1.0),
    Column(names.KILOGRAMS_PER_UNIT, DOUBLE, 1.0),
    token(names.UP_AXIS, "Z", "Y"),
)

COMPONENTS = (
    prim_type(
        names.SCENE,
        Column("physics:gravityDirection", VECTOR, (0.0, 0.0, -1.0), producer=_SUPPLIED),
        real("physics:gravityMagnitude", 9.81, "length/s^2", producer=_SUPPLIED),
    ),
    prim_type(
        names.COLLISION_GROUP,
        targets("physics:filteredGroups", "no group is filtered"),
        targets("collection:colliders:includes", "no members"),
        targets("collection:colliders:excludes", "nothing is left out"),
    ),
    api(
        "PhysxSceneAPI",
        Column("physxScene:timeStepsPerSecond", UINT, 60, "1/s", is_unset=lambda rate: rate < 1),
        token("physxScene:solverType", "TGS", "PGS"),
        token("physxScene:broadphaseType", "GPU", "SAP", "MBP"),
        token("physxScene:collisionSystem", "PCM", "SAT"),
        token("physxScene:updateType", "Synchronous", "Asynchronous", "Disabled"),
        flag("physxScene:enableCCD", False),
        flag("physxScene:enableStabilization", False),
        flag("physxScene:enableGPUDynamics", True),
        flag("physxScene:enableEnhancedDeterminism", False),
        flag("physxScene:enableExternalForcesEveryIteration", True),
        flag("physxScene:invertCollisionGroupFilter", False),
        flag("physxScene:reportKinematicKinematicPairs", False),
        flag("physxScene:reportKinematicStaticPairs", False),
        flag("physxScene:enableSceneQuerySupport", True),
        flag("physxScene:solveArticulationContactLast", False),
        flag("physxScene:disableSleeping", False),
        real("physxScene:bounceThreshold", 1e-6, "length/s", clamp=(1e-6, FLT_MAX)),
        real("physxScene:frictionOffsetThreshold", Scaled(0.04), "length", producer=_SUPPLIED),
        real("physxScene:frictionCorrelationDistance", Scaled(0.025), "length", producer=_SUPPLIED),
        real("physxScene:maxBiasCoefficient", FLT_MAX, clamp=(0, FLT_MAX)),
        Column("physxScene:minPositionIterationCount", UINT, 0),
        Column("physxScene:maxPositionIterationCount", UINT, 255),
        Column("physxScene:minVelocityIterationCount", UINT, 0),
        Column("physxScene:maxVelocityIterationCount", UINT, 255),
        Column("physxScene:gpuTempBufferCapacity", ColumnType("uint64"), 2**24),
        Column("physxScene:gpuMaxRigidContactCount", UINT, 2**19),
        Column("physxScene:gpuMaxRigidPatchCount", UINT, 81_920),
        Column("physxScene:gpuHeapCapacity", UINT, 2**26),
        Column("physxScene:gpuFoundLostPairsCapacity", UINT, 2**18),
        Column("physxScene:gpuFoundLostAggregatePairsCapacity", UINT, 1024),
        Column("physxScene:gpuTotalAggregatePairsCapacity", UINT, 1024),
        Column("physxScene:gpuMaxDeformableVolumeContacts", UINT, 2**20),
        Column("physxScene:gpuMaxDeformableSurfaceContacts", UINT, 2**20),
        Column("physxScene:gpuMaxParticleContacts", UINT, 2**20),
        Column("physxScene:gpuCollisionStackSize", UINT, 2**26),
        Column("physxScene:gpuMaxNumPartitions", UINT, 8, clamp=(1, 32)),
        Column(
            "physxScene:envIdInBoundsBitCount",
            INT,
            -1,
            producer=Producer.AUTHORED,
            when_unset="PhysX chooses",
            gated=False,
        ),
        requires=names.SCENE,
    ),
)
