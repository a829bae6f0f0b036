registered, history = {}, []


class Command:
    pass


def register(command_class):
    registered[command_class.__name__] = command_class


def unregister(command_class):
    del registered[command_class.__name__]


def execute(name, **arguments):
    history.append(registered[name](**arguments))
    return True, history[-1].do()
