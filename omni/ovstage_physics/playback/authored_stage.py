"""A second view of a host's stage, in which one layer does not exist."""

from typing import Any

from pxr import Tf, Usd


class Twin:
    """Population reads this stage, so it sees the user's own transforms and never the simulated poses above them."""

    def __init__(self, host: Any, hidden_layer: str) -> None:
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
        host, twin = self._host, self.stage
        if twin.GetInterpolationType() != host.GetInterpolationType():
            twin.SetInterpolationType(host.GetInterpolationType())
        if not self._stale:
            return
        self._stale = False
        wanted, muted = {*host.GetMutedLayers(), self._hidden}, {*twin.GetMutedLayers()}
        if wanted != muted:
            twin.MuteAndUnmuteLayers(sorted(wanted - muted), sorted(muted - wanted))
        if twin.GetPopulationMask() != host.GetPopulationMask():
            twin.SetPopulationMask(host.GetPopulationMask())
        if twin.GetLoadRules() != host.GetLoadRules():
            twin.SetLoadRules(host.GetLoadRules())

    def close(self) -> None:
        for listener in self._listeners:
            listener.Revoke()

    def _on_change(self, notice: Any, _stage: Any) -> None:
        self._stale = self._stale or bool(notice.GetResyncedPaths())

    def _on_muting(self, _notice: Any, _stage: Any) -> None:
        self._stale = True
