"""The only writer of files that a user names."""

import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from ..model.errors import InputError, OvstagePhysicsError
from .kinds import LAYER_SUFFIXES, FileKind, is_usd


class Writer:
    """Hands out the destinations of one command. Claim them all before the work starts.

    `inputs` has every file that the command reads, or that those use. `force` allows other files to be replaced.
    """

    def __init__(self, inputs: Iterable[str | Path] = (), *, force: bool = False) -> None:
        self._inputs = {identity for file in inputs for identity in _identities(file)}
        self._claimed: dict[object, FileKind] = {}
        self._force = force

    def claim(self, file: Path, kind: FileKind) -> "Destination":
        identities = _identities(file)
        if not self._inputs.isdisjoint(identities):
            raise InputError(f"{file} is part of the input, which is never changed. Write the {kind.name} elsewhere.")
        if rival := next(filter(None, map(self._claimed.get, identities)), None):
            raise InputError(f"{file} is to be the {rival.name} already. Write the {kind.name} to another file.")
        _refuse_misleading_name(file, kind)
        destination = Destination(file, kind, self._force)
        destination.refuse_unusable()
        if not destination.is_stream:
            self._claimed |= dict.fromkeys(identities, kind)
        return destination


class Outputs:
    """A context in which an output that fails does not cost the others. The failures are raised together at its end."""

    def __init__(self) -> None:
        self._failures: list[OvstagePhysicsError] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if self._failures:
            errors = [*self._failures, error] if isinstance(error, OvstagePhysicsError) else self._failures
            raise InputError("\n".join(map(str, errors)))

    @contextmanager
    def one(self) -> Iterator[None]:
        try:
            yield
        except OvstagePhysicsError as error:
            self._failures.append(error)


class Destination:
    """A file that is replaced whole or not at all. A link stays a link, and a pipe or a device is written to."""

    def __init__(self, file: Path, kind: FileKind, force: bool) -> None:
        self.file = file  # as the user spelled it
        self.location = Path(os.path.realpath(file.parent), file.name)  # it can be opened, unlike `new/../a.usda`
        self._target = Path(os.path.realpath(file))
        self._kind, self._force = kind, force
        self.is_stream = os.path.exists(file) and not (os.path.isfile(file) or os.path.isdir(file))

    def refuse_unusable(self) -> None:
        if self.is_stream:
            return
        with writing_to(self.file):
            if self._target.is_dir():
                raise InputError(f"{self.file} is a folder. Name a file for the {self._kind.name}.")
            self._refuse_foreign()
            if self._target.exists():
                os.close(os.open(self._target, os.O_WRONLY))  # renaming would get past a file that is read-only
            tempfile.TemporaryFile(dir=next(folder for folder in self._target.parents if folder.exists())).close()

    def write(self, chunks: Iterable[str]) -> None:
        with self.draft() as draft, draft.open("w", encoding="utf-8") as stream:
            stream.writelines(chunks)

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A path to write to, with the same suffix. What is there at the end takes the file's place."""
        with writing_to(self.file):
            folder = Path(tempfile.gettempdir()) if self.is_stream else self._target.parent
            folder.mkdir(parents=True, exist_ok=True)
            draft = folder / f".ovstage-physics-{secrets.token_hex(6)}{self.file.suffix}"
            try:
                yield draft
                self._put_in_place(draft)
            finally:
                draft.unlink(missing_ok=True)

    def _put_in_place(self, draft: Path) -> None:
        with draft.open("rb") as content:
            if self.is_stream:
                with self.file.open("ab") as stream:
                    shutil.copyfileobj(content, stream)
                return
            os.fsync(content.fileno())
        self._refuse_foreign()  # again, since the work may have taken hours
        with suppress(FileNotFoundError):
            draft.chmod(stat.S_IMODE(self._target.stat().st_mode))
        draft.replace(self._target)

    def _refuse_foreign(self) -> None:
        if not self._force and is_foreign(self._target, self._kind):
            raise InputError(
                f"{self.file} exists, and ovstage-physics did not write it as a {self._kind.name}. "
                "Name another place, or pass --force to replace it."
            )


def is_foreign(file: Path, kind: FileKind) -> bool:
    """Whether replacing the file would lose something other than our own output of that kind."""
    try:
        return file.stat().st_size > 0 and not (file.is_file() and kind.has_mark(file))
    except FileNotFoundError:
        return False


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Fix that, or name another place.") from None


def _identities(file: str | Path) -> list[object]:
    """The marks of a file's identity.

    Two names share one of these if they lead to one file, whether it exists yet or not.
    """
    real = os.path.realpath(file)
    try:
        status = os.stat(real)
    except OSError:
        return [real]
    return [real, (status.st_dev, status.st_ino)]


def _refuse_misleading_name(file: Path, kind: FileKind) -> None:
    if kind.is_layer and file.suffix.lower() not in LAYER_SUFFIXES:
        raise InputError(f"Cannot write the {kind.name} to {file}. Give it a name that ends in .usda, .usd or .usdc.")
    if not kind.is_layer and (is_usd(file.name) or is_usd(os.path.realpath(file))):
        raise InputError(f"{file} is a USD file, which the {kind.name} would overwrite. Give it another suffix.")
