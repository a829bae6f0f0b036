_held = [""]


def copy(text):
    _held[0] = text


def paste():
    return _held[0]
