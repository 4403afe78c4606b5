"""Text as people really save it, and writes that never leave half a file."""

import codecs
import gzip
import json
import os
import sys
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from perturbmax._core import InvalidInputError, TooLargeError

PathLike: TypeAlias = str | os.PathLike[str]

MAX_TEXT_BYTES = 2**29
_GZIP_MAGIC = b"\x1f\x8b"
_READ_BYTES = 2**22


def read_text(path: PathLike) -> str:
    """The text of a plain or gzipped file, in UTF-8, UTF-16 or Windows-1252, with "\\n" line ends."""
    data = _read_bytes(path)
    try:
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            text = data.decode("utf-16")
        else:
            text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
    if "\0" in text:
        raise InvalidInputError(f"{path}: this is not a text file (it holds NUL bytes)")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def _read_bytes(path: PathLike) -> bytearray:
    data = bytearray()
    with open(path, "rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file
        try:
            while piece := stream.read(_READ_BYTES):
                data += piece
                if len(data) > MAX_TEXT_BYTES:
                    raise TooLargeError(f"{path}: holds more than the limit of {MAX_TEXT_BYTES >> 20} MiB of text")
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InvalidInputError(f"{path}: the gzip data is truncated or damaged ({error})") from None
    return data


@contextmanager
def atomic_writer(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete. On any failure `path` is untouched."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(draft, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def write_text(path: PathLike, text: str) -> None:
    with atomic_writer(path) as file:
        file.write(text.encode())


def read_versioned(path: PathLike, name: str, version: int) -> dict[str, Any]:
    """A JSON object of one of the project's stored formats."""
    try:
        content = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InvalidInputError(f"{path}, line {error.lineno}: not a {name} file ({error.msg})") from None
    except RecursionError:
        content = None
    if not isinstance(content, dict) or content.get("format") != name:
        raise InvalidInputError(f"{path}: not a {name} file")
    if content.get("format_version") != version:
        raise InvalidInputError(
            f"{path}: has format version {content.get('format_version')}, and this release reads version {version}"
        )
    return content


def refuse_to_overwrite(output: PathLike, inputs: Iterable[PathLike | None]) -> None:
    for source in inputs:
        if source and os.path.exists(output) and os.path.exists(source) and os.path.samefile(output, source):
            raise InvalidInputError(f"{output}: is an input of this command, so it will not be overwritten")


@contextmanager
def exclusive(path: Path, refusal: str) -> Iterator[BinaryIO]:
    """Hold a lock that the system drops when its last holder dies, however that happens."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab") as file:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InvalidInputError(f"{path.parent}: {refusal}") from None
        yield file
