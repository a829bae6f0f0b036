"""A second view of a host's stage, in which one layer does not exist."""

from pxr import Tf, Usd


class AuthoredStage:
    """The stage that population reads. It has the user's own transforms, and never the simulated poses."""

    def __init__(self, host: Usd.Stage, hidden_layer: str) -> None:
        self._host, self._hidden = host, hidden_layer
        self.stage = Usd.Stage.OpenMasked(
            host.GetRootLayer(),
            host.GetSessionLayer(),
            host.GetPathResolverContext(),
            host.GetPopulationMask(),
            Usd.Stage.LoadNone,
        )
        self._stale = True
        self.mirror()
        self._listeners = [
            Tf.Notice.Register(Usd.Notice.ObjectsChanged, self._on_change, host),
            Tf.Notice.Register(Usd.Notice.LayerMutingChanged, self._on_muting, host),
        ]

    def mirror(self) -> None:
        """Copies what belongs to a stage and not to its layers."""
        host, view = self._host, self.stage
        if view.GetInterpolationType() != host.GetInterpolationType():
            view.SetInterpolationType(host.GetInterpolationType())
        if not self._stale:
            return
        self._stale = False
        wanted, muted = {*host.GetMutedLayers(), self._hidden}, {*view.GetMutedLayers()}
        if wanted != muted:
            view.MuteAndUnmuteLayers(sorted(wanted - muted), sorted(muted - wanted))
        if view.GetPopulationMask() != host.GetPopulationMask():
            view.SetPopulationMask(host.GetPopulationMask())
        if view.GetLoadRules() != host.GetLoadRules():
            view.SetLoadRules(host.GetLoadRules())

    def close(self) -> None:
        for listener in self._listeners:
            listener.Revoke()

    def _on_change(self, notice: Usd.Notice.ObjectsChanged, _stage: Usd.Stage) -> None:
        self._stale = self._stale or bool(notice.GetResyncedPaths())

    def _on_muting(self, _notice: Usd.Notice.LayerMutingChanged, _stage: Usd.Stage) -> None:
        self._stale = True
