import os

import omni.ui as ui


class SimpleToolButton:
    def __init__(self, name, tooltip, icon_path, icon_checked_path, hotkey=None, toggled_fn=None, model=None):
        assert os.path.exists(icon_path) and os.path.exists(icon_checked_path)
        self.model = model

    def clean(self):
        self.model = None


class _Toolbar(dict):
    def add_widget(self, widget_group, priority, context=""):
        self[widget_group] = window = ui.Window("Toolbar", width=90, height=80, position_x=0, position_y=0)
        with window.frame:
            widget_group.button = ui.ToolButton(widget_group.model, text="ov")

    def remove_widget(self, widget_group):
        del widget_group.button
        self.pop(widget_group).destroy()


_toolbar = _Toolbar()


def get_instance():
    return _toolbar
