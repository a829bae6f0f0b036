"""Follows omni/kit/window/property/templates/simple_property_widget.pyi of Isaac Sim 5."""


class SimplePropertyWidget:
    def __init__(self, title, collapsed=False, collapsable=True):
        self.title = title

    def on_new_payload(self, payload, ignore_large_selection=False):
        return True

    def reset(self):
        pass

    def clean(self):
        self.reset()
