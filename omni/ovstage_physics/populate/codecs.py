"""USD values as cells: the column type of each value type, and conversion to it."""

import struct
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from pxr import Gf, Sdf

from ..model.cells import NAME, TOKEN, ColumnType, Value

_SCALARS = {
    "bool": "bool",
    "uchar": "uint8",
    "int": "int32",
    "uint": "uint32",
    "int64": "int64",
    "uint64": "uint64",
    "half": "float16",
    "float": "float32",
    "double": "float64",
}
_PRECISIONS = {"h": "float16", "f": "float32", "d": "float64"}
_ROLES = {  # the type's name without its precision: (lanes, semantic)
    "point3": (3, "POINT"),
    "vector3": (3, "VECTOR"),
    "normal3": (3, "NORMAL"),
    "color3": (3, "COLOR"),
    "color4": (4, "COLOR"),
    "texCoord2": (2, "TEXTURE_COORDINATE"),
    "texCoord3": (3, "TEXTURE_COORDINATE"),
    "quat": (4, "QUATERNION"),
    "matrix2": (4, "MATRIX"),
    "matrix3": (9, "MATRIX"),
    "matrix4": (16, "MATRIX"),
    "frame4": (16, "FRAME"),
}
_COLUMN_TYPES = {
    **{name: ColumnType(dtype) for name, dtype in _SCALARS.items()},
    **{
        f"{name}{lanes}": ColumnType(_SCALARS[name], lanes)
        for name in ("int", "half", "float", "double")
        for lanes in (2, 3, 4)
    },
    **{
        name + suffix: ColumnType(dtype, lanes, semantic=semantic)
        for name, (lanes, semantic) in _ROLES.items()
        for suffix, dtype in _PRECISIONS.items()
    },
    "timecode": ColumnType("float64", semantic="TIME_CODE"),
    "token": TOKEN,
    "string": NAME,
    "pathExpression": ColumnType("uint64", semantic="PATH_EXPRESSION_STRING", ids="token"),
    "asset": ColumnType("uint64", 2, semantic="ASSET_PATH_ID", ids="token"),
}
_QUATERNIONS = (Gf.Quatf, Gf.Quatd, Gf.Quath)
_WORTH_SHARING = 1 << 14  # bytes


class Codec(NamedTuple):
    type: ColumnType
    encode: Callable[[Any], Value | None]  # None where the value cannot be held in this type


@cache
def codec_for(usd_type: str) -> Codec | None:
    """The codec of a USD type. None for a type that holds no value, such as `opaque`."""
    element = _COLUMN_TYPES.get(usd_type.removesuffix("[]"))
    if element is None:
        return None
    column = ColumnType(element.dtype, element.lanes, usd_type.endswith("[]"), element.semantic, element.ids)
    if column.ids:
        return Codec(column, lambda value: _encode_text(column, value))
    return Codec(column, _number_encoder(column, Sdf.ValueTypeNames.Find(usd_type)))


def _number_encoder(column: ColumnType, usd_type: Sdf.ValueTypeName) -> Callable[[Any], Value | None]:
    """An encoder of numbers. Nearly every value already has the declared type, and then its bytes are the cell."""
    exact = type(usd_type.defaultValue)
    as_bytes: Callable[[Any], bytes | memoryview]
    if column.is_array and (column.dtype, column.lanes) == ("int32", 1):
        as_bytes = _shared_bytes
    elif column.is_array or (column.lanes > 1 and column.semantic != "QUATERNION"):
        as_bytes = lambda value: memoryview(value).tobytes()  # noqa: E731
    elif column.lanes > 1:
        quaternion = struct.Struct(f"4{np.dtype(column.dtype).char}")
        as_bytes = lambda value: quaternion.pack(*value.imaginary, value.real)  # noqa: E731
    else:
        as_bytes = struct.Struct(np.dtype(column.dtype).char).pack

    def encode(value: Any) -> Value | None:
        if type(value) is exact:
            try:
                return as_bytes(value)
            except (struct.error, OverflowError):
                pass
        return _convert(column, value)

    return encode


def _shared_bytes(integers: Any) -> bytes | memoryview:
    """The bytes of an array, shared with USD. USD copies an array before it changes it, so a view stays as it is.

    Not so for arrays of reals: those of a .usdc are mapped from the file, which may be overwritten. Integers are
    compressed there, and so are in memory of their own.
    """
    view = memoryview(integers)
    return view.cast("B") if view.nbytes > _WORTH_SHARING else view.tobytes()


def _convert(column: ColumnType, value: Any) -> bytes | None:
    """Converts between numeric types of one shape, as NVIDIA's producer does."""
    if isinstance(value, _QUATERNIONS):
        value = (*value.imaginary, value.real)
    numbers = np.asarray(float(value) if isinstance(value, Sdf.TimeCode) else value)
    element_size = int(np.prod(numbers.shape[column.is_array :]))
    is_array = type(value).__name__.endswith("Array")
    if numbers.dtype.kind not in "biuf" or is_array != column.is_array or element_size != column.lanes:
        return None
    with np.errstate(all="ignore"):
        converted = numbers.astype(column.dtype)
    whole = np.trunc(numbers) if numbers.dtype.kind == "f" else numbers
    if converted.dtype.kind != "f" and not np.array_equal(converted, whole):
        return None
    return converted.tobytes()


def _encode_text(column: ColumnType, value: Any) -> Value | None:
    if column.is_array != type(value).__name__.endswith("Array"):
        return None
    texts: list[str] = []
    items = value if column.is_array else [value]
    for item in items:
        if column.lanes == 2 and isinstance(item, Sdf.AssetPath):
            texts += [item.path, item.resolvedPath]
        elif column.lanes == 1 and isinstance(item, str | Sdf.PathExpression):
            texts.append(item if isinstance(item, str) else item.GetText())
        else:
            return None
    return tuple(texts) if column.is_array or column.lanes > 1 else texts[0]
