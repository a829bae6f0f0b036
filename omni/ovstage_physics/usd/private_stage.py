"""A stage that we may edit, over the layers of one that we may not."""

from pxr import Sdf, Usd


def private_stage(stage: Usd.Stage, *, follows_session: bool = False) -> Usd.Stage:
    """The same scene, whose edits go to a copy of the session layer or, with `follows_session`, to a layer over it."""
    session = Sdf.Layer.CreateAnonymous()
    if own := stage.GetSessionLayer():
        session.TransferContent(own)
        if follows_session:
            session.rootPrims.clear()
            session.subLayerPaths = [own.identifier]
    private = Usd.Stage.OpenMasked(
        stage.GetRootLayer(), session, stage.GetPathResolverContext(), stage.GetPopulationMask(), Usd.Stage.LoadNone
    )
    private.MuteAndUnmuteLayers(stage.GetMutedLayers(), [])
    private.SetLoadRules(stage.GetLoadRules())
    private.SetInterpolationType(stage.GetInterpolationType())
    private.SetEditTarget(session)
    return private
