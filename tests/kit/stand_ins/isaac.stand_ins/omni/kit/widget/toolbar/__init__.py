"""Follows the type stubs of Isaac Sim 5, in omni/kit/widget/toolbar."""

import os

import omni.ui as ui


class WidgetGroup:
    def clean(self):
        pass


class _Toolbar(dict):
    def add_widget(self, widget_group, priority, context=""):
        style = widget_group.get_style()
        assert all(os.path.exists(each["image_url"]) for each in style.values())
        window = ui.Window("Toolbar", width=90, height=80, position_x=0, position_y=0)
        with window.frame:
            self[widget_group] = window, widget_group.create(default_size=38)

    def remove_widget(self, widget_group):
        self.pop(widget_group)[0].destroy()

    def get_widget(self, name):
        return next((widgets[name] for _, widgets in self.values() if name in widgets), None)


_toolbar = _Toolbar()


def get_instance():
    return _toolbar
