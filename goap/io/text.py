"""Reads and writes text files, however they were saved.

Every reader looks at the disk through this module, so that `reading_only` binds them all.
"""

from __future__ import annotations

import codecs
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from goap.core.errors import InputError, Place, closest, shorten
from goap.core.limits import MAX_FILE_BYTES
from goap.io.notes import note

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

    from goap.io.confinement import Confinement

PathLike: TypeAlias = str | os.PathLike[str]

_files_read: ContextVar[list[Path] | None] = ContextVar("files_read", default=None)
_confinement: ContextVar[Confinement | None] = ContextVar("confinement", default=None)
_USUAL_CODE_PAGE = "cp1252"
_UTF = ("utf_8", "utf_16", "utf_32")


def read_text(path: PathLike, limit: int = MAX_FILE_BYTES, named_at: Place | None = None) -> str:
    """The file's text with `\\n` line ends. `named_at` is where another file refers to it."""
    return with_line_feeds(text_of(read_bytes(path, limit, named_at), Place(os.fspath(path))))


def decode(data: bytes, encodings: list[str]) -> CharsetMatch | None:
    """By the byte order mark, or else as UTF-8, or else otherwise, as far as `encodings` allow."""
    from charset_normalizer import from_bytes

    # With an empty sample there are no statistics: the first that decodes all the bytes wins.
    return from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=encodings, preemptive_behaviour=False
    ).best()


def text_of(
    data: bytes, place: Place, encoding: str | None = None, advice: str = "save it as UTF-8"
) -> str:
    """Decoded and tidied, with a note unless it was read as UTF-8 or as the user asked."""
    code_page = encoding or _USUAL_CODE_PAGE
    # Unmarked UTF-16 may be valid UTF-8 too, so a choice of it stands alone.
    found = decode(data, [code_page] if code_page.endswith(("_le", "_be")) else [*_UTF, code_page])
    if found is None or "\0" in (text := str(found)):
        tried = " or ".join(dict.fromkeys(["UTF-8", _label(code_page)]))
        cause = "" if found is None else ", since it has NUL characters"
        raise InputError(f"this is not a text file in {tried}{cause}; {advice}", place)
    if encoding is None and found.encoding != "utf_8":
        read_as = f"this is not UTF-8, and was read as {_label(found.encoding)}"
        note(f"{read_as}; if names look wrong, {advice}", place)
    elif encoding not in (None, found.encoding) and not found.bom and not text.isascii():
        note(f"this is valid UTF-8, and was read as that and not as {_label(code_page)}", place)
    return without_marks(text)


def without_marks(text: str) -> str:
    """A byte order mark may be doubled, or stand before Windows-1252. DOS ends with Ctrl-Z."""
    return text.lstrip("\ufeff").removeprefix("ï»¿").removesuffix("\x1a")


def encoding_named(name: str) -> str:
    """The name that `text_of` takes. Raises `ValueError` with a reason that users can read."""
    from charset_normalizer.constant import IANA_SUPPORTED

    with suppress(LookupError, ValueError):
        meant = codecs.lookup(name).name.removesuffix("-sig")
        for known in IANA_SUPPORTED:
            with suppress(LookupError):
                if codecs.lookup(known).name == meant:
                    return known
    raise ValueError(f"unknown encoding {shorten(name, 40)!r}; name one such as cp1250 or gbk")


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: PathLike, limit: int = MAX_FILE_BYTES, named_at: Place | None = None) -> bytes:
    file, place = as_path(path), Place(os.fspath(path))
    confinement = _confinement.get()
    try:
        with confinement.open(file) if confinement else file.open("rb") as stream:
            data = stream.read(limit + 1)
    except (OSError, ValueError) as error:
        reason = f"cannot read {place.file!r}: {_cause(error)}{_suggestion(file)}"
        raise InputError(reason, named_at or Place()) from None
    if len(data) > limit:
        raise InputError(f"the file is larger than the limit of {limit // 2**20} MiB", place)
    if (files := _files_read.get()) is not None:
        files.append(file)
    return data


def list_folder(path: PathLike) -> list[Path]:
    folder, confinement = as_path(path), _confinement.get()
    try:
        if confinement:
            return sorted(folder / name for name in confinement.names_in(folder))
        return sorted(folder.iterdir())
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {os.fspath(path)!r}: {_cause(error)}") from None


def is_folder(path: PathLike) -> bool:
    if confinement := _confinement.get():
        return confinement.holds(as_path(path), stat.S_IFDIR)
    return os.path.isdir(as_path(path))  # noqa: PTH112


def is_file(path: PathLike) -> bool:
    if confinement := _confinement.get():
        return confinement.holds(as_path(path), stat.S_IFREG)
    return os.path.isfile(as_path(path))  # noqa: PTH113


@contextmanager
def reading_only(folder: PathLike, texts: Mapping[str, str]) -> Iterator[None]:
    """Nothing can be read but ordinary files under `folder`, and `texts` as if they were files."""
    from goap.io.confinement import Confinement

    by_path = {Path(name): text for name, text in texts.items()}
    token = _confinement.set(Confinement(Path(folder).resolve(), by_path))
    try:
        yield
    finally:
        _confinement.reset(token)


@contextmanager
def noting_files_read() -> Iterator[list[Path]]:
    files: list[Path] = []
    token = _files_read.set(files)
    try:
        yield files
    finally:
        _files_read.reset(token)


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the path of a file, not {type(path).__name__}")
    return Path(path)


def write_text(path: PathLike, text: str) -> None:
    write_bytes(path, text.encode("utf-8", "backslashreplace"))


def write_bytes(path: PathLike, data: bytes) -> None:
    """Replace the file in one step, so that a full disk never leaves half of it."""
    file = as_path(path)
    try:
        if file.exists() and not file.is_file():
            file.write_bytes(data)
            return
        file = file.resolve()
        draft = file.with_name(f".{file.name}.{os.urandom(4).hex()}")
        try:
            draft.write_bytes(data)
            if file.exists():
                draft.chmod(file.stat().st_mode)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write {os.fspath(path)!r}: {_cause(error)}") from None


def _label(encoding: str) -> str:
    if encoding == _USUAL_CODE_PAGE:
        return "Windows-1252 (cp1252)"
    return encoding.upper().replace("_", "-") if encoding.startswith("utf") else encoding


def _cause(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error)).lower()


def _suggestion(file: Path) -> str:
    try:
        match = closest(file.name, (entry.name for entry in list_folder(file.parent)))
    except InputError:
        return ""
    return f"; did you mean {match!r}?" if match and match != file.name else ""
