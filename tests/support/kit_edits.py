"""Edits that are aimed as Kit aims them. They follow omni/usd/_impl/utils.py and omni/usd/commands/usd_commands.py."""

from pxr import Sdf, Usd, UsdGeom


def type_in(stage, path, value):
    """The Property window, by `set_prop_val`: to the first layer of the session that has the attribute, if any does."""
    session = stage.GetSessionLayer()
    candidates = [session, *map(Sdf.Layer.Find, session.subLayerPaths)]
    layer = next((layer for layer in candidates if layer.GetObjectAtPath(path)), stage.GetEditTarget().GetLayer())
    with Usd.EditContext(stage, layer):
        stage.GetAttributeAtPath(path).Set(value)


def drag(stage, path, position, *, writes_order=True):
    """The manipulator, by `TransformPrimSRTCommand`: it writes the ops that it reads as composed to the edit target."""
    xformable = UsdGeom.Xformable(stage.GetPrimAtPath(path))
    ops = xformable.GetOrderedXformOps()
    own = {op.GetName(): op.Get() for op in ops if len(op.SplitName()) == 2}
    if "xformOp:transform" in own:
        own = {"xformOp:transform": own["xformOp:transform"].SetTranslateOnly(position)}
    else:
        own["xformOp:translate"] = position
    with Sdf.ChangeBlock():
        for name, value in own.items():
            xformable.GetPrim().GetAttribute(name).Set(value)
        if writes_order and "xformOp:transform" not in own:
            xformable.SetXformOpOrder(ops, xformable.GetResetXformStack())
