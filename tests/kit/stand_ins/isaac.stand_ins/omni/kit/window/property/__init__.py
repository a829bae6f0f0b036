"""Follows the type stubs of Isaac Sim 5, in omni/kit/window/property."""

import omni.ui as ui


class _PropertyWindow(dict):
    window = None

    def register_widget(self, scheme, name, property_widget, top_stack=True):
        self[scheme, name] = property_widget

    def unregister_widget(self, scheme, name, top_stack=True):
        self.pop((scheme, name)).clean()

    def notify(self, scheme, payload):
        self.window = self.window or ui.Window("Stand-in Property", width=380, height=600, position_x=700, position_y=0)
        with self.window.frame, ui.VStack(height=0):
            for widget in self.values():
                if widget.on_new_payload(payload):
                    widget.build_items()
                else:
                    widget.reset()


_window = _PropertyWindow()


def get_window():
    return _window
