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
    draft = path.with_name(f".{path.name}.part")
    try:
        with writing_to(path):
            with draft.open("w", encoding="utf-8") as stream:
                stream.writelines(chunks)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
