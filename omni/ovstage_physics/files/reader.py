"""Errors for a user's text file that cannot be read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ..model.errors import InputError


@contextmanager
def reading(file: str | os.PathLike[str], save_as: str = "UTF-8") -> Iterator[None]:
    """Turns a failure to open or decode the file into an error that names it and the remedy."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not text in UTF-8. Save it as {save_as}.") from None
