"""What the URDF converter leaves on a prim, and no engine reads."""

from pxr import Usd


def urdf_effort(joint: Usd.Prim) -> float | None:
    """The joint's effort limit, in newtons and metres."""
    attribute = joint.GetAttribute("urdf:limit:effort") if joint else None
    effort = attribute.Get() if attribute else None
    return effort if isinstance(effort, int | float) and effort > 0 else None
