"""Follows the type stubs of Isaac Sim 5, in omni/kit/commands."""

registered, history = {}, []


class Command:
    pass


def register(command_class):
    registered[command_class.__name__] = command_class


def unregister(command_class):
    del registered[command_class.__name__]


def execute(name, **arguments):
    command = registered[name](**arguments)
    try:
        result = command.do()
    except Exception:
        command.undo()  # as Kit does, before it logs the error
        return False, None
    history.append(command)
    return True, result
