"""Follows the type stubs of Isaac Sim 5, in omni/kit/actions/core."""


class _Registry(dict):
    def register_action(self, extension_id, action_id, python_object, display_name="", description=""):
        self[extension_id, action_id] = python_object

    def deregister_action(self, extension_id, action_id):
        del self[extension_id, action_id]

    def execute_action(self, extension_id, action_id):
        self[extension_id, action_id]()


_registry = _Registry()


def get_action_registry():
    return _registry
