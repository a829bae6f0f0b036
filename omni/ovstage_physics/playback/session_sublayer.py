"""An anonymous layer that can be added to a stage's session layer, and removed without a trace."""

from pxr import Sdf, Usd


class SessionSublayer:
    def __init__(self, stage: Usd.Stage, tag: str) -> None:
        self.layer = Sdf.Layer.CreateAnonymous(tag)
        self._session = stage.GetSessionLayer()

    @property
    def is_attached(self) -> bool:
        return self.layer.identifier in self._session.subLayerPaths

    def attach(self, index: int) -> None:
        """At that place among the session layer's sublayers, where 0 is the strongest."""
        self._session.subLayerPaths.insert(index, self.layer.identifier)

    def detach(self) -> None:
        if not self.is_attached:
            return
        self._session.subLayerPaths.remove(self.layer.identifier)
        if not self._session.subLayerPaths:
            for key in ("subLayers", "subLayerOffsets"):
                self._session.pseudoRoot.ClearInfo(key)
