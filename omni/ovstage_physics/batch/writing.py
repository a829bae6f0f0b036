"""Writing a file so that a kill or a full disk leaves the old one whole."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..model.errors import InputError


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Mend that, and run the same command again."
        ) from None


def replace_file(path: Path, chunks: Iterable[str]) -> None:
    """A link stays a link, and a pipe or a device is written to."""
    with writing_to(path):
        if path.exists() and not path.is_file():
            with path.open("w", encoding="utf-8") as stream:
                stream.writelines(chunks)
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".{target.name}.part")
        try:
            with draft.open("w", encoding="utf-8") as stream:
                stream.writelines(chunks)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            with suppress(OSError):
                draft.unlink()
