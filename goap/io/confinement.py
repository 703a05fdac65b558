"""Keeps reading inside one folder, for a caller who may not see the rest of the machine."""

from __future__ import annotations

import io
import os
import stat
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO


@dataclass(frozen=True, slots=True)
class Confinement:
    """A refusal is an `OSError`, and the same one whether or not anything is there."""

    folder: Path
    """Absolute, with no links in it."""
    texts: Mapping[Path, str]
    """Documents that are on no disk, by the names under which they are read."""

    def open(self, file: Path) -> BinaryIO:
        if file in self.texts:
            return io.BytesIO(self.texts[file].encode("utf-8", "replace"))
        return os.fdopen(self._descriptor(file, stat.S_IFREG), "rb")

    def names_in(self, folder: Path) -> list[str]:
        descriptor = self._descriptor(folder, stat.S_IFDIR)
        try:
            return os.listdir(descriptor)  # noqa: PTH208
        finally:
            os.close(descriptor)

    def holds(self, path: Path, kind: int) -> bool:
        try:
            os.close(self._descriptor(path, kind))
        except (OSError, ValueError):
            return False
        return True

    def _descriptor(self, path: Path, kind: int) -> int:
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self.folder):
            raise PermissionError("it is outside the folder that may be read")
        # Each name is opened in its parent and no link is followed, since one may have been made
        # since `realpath` looked, and `realpath` leaves those that come after a loop.
        names = real.relative_to(self.folder).parts or (".",)
        descriptor = os.open(self.folder, os.O_RDONLY | os.O_DIRECTORY)
        for depth, name in enumerate(names, 1):
            parent = descriptor
            try:
                descriptor = _open_in(parent, name, kind if depth == len(names) else stat.S_IFDIR)
            finally:
                os.close(parent)
        return descriptor


def _open_in(parent: int, name: str, kind: int) -> int:
    # Merely opening a device can set it going, and a pipe would wait for its writer.
    if stat.S_IFMT(os.lstat(name, dir_fd=parent).st_mode) != kind:
        raise OSError("not a folder" if kind == stat.S_IFDIR else "not an ordinary file")
    return os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
