"""A viewport window, which lends frames to extensions and gives its camera to their scene views."""

from functools import cache

import omni.ui as ui


class _Api:
    def __init__(self):
        self.scene_views = []

    def add_scene_view(self, view):
        self.scene_views.append(view)

    def remove_scene_view(self, view):
        self.scene_views.remove(view)


class _Window:
    def __init__(self):
        self.viewport_api, self.frames = _Api(), {}
        self._window = ui.Window("Viewport", width=300, height=200, position_x=780, position_y=780)
        with self._window.frame:
            self._stack = ui.ZStack()

    def get_frame(self, name):
        if name not in self.frames:
            with self._stack:
                self.frames[name] = ui.Frame()
        return self.frames[name]


@cache
def get_active_viewport_window():
    return _Window()
