"""Reading text as people really save it."""

import codecs
import gzip
import json
import zlib
from typing import Any

from perturbmax._core import InvalidInputError, TooLargeError
from perturbmax.io._files import PathLike

MAX_TEXT_BYTES = 2**29
_GZIP_MAGIC = b"\x1f\x8b"
_BYTES_AT_ONCE = 2**22
_DOS_END_OF_FILE = "\x1a"


def read_text(path: PathLike) -> str:
    """The text of a plain or gzipped file, in UTF-8, UTF-16 or Windows-1252, with "\\n" line ends."""
    text = _decode(_read_bytes(path))
    if "\0" in text:
        raise InvalidInputError(f"{path}: this is not a text file (it holds NUL bytes)")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix(_DOS_END_OF_FILE)


def _read_bytes(path: PathLike) -> bytearray:
    """In pieces, since a small gzipped file can unpack to any size."""
    data = bytearray()
    with open(path, "rb") as file:
        is_gzipped = file.peek(2).startswith(_GZIP_MAGIC)
        stream = gzip.GzipFile(fileobj=file) if is_gzipped else file
        try:
            while piece := stream.read(_BYTES_AT_ONCE):
                data += piece
                if len(data) > MAX_TEXT_BYTES:
                    raise TooLargeError(f"{path}: holds more than the limit of {MAX_TEXT_BYTES >> 20} MiB of text")
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InvalidInputError(f"{path}: the gzip data is truncated or damaged ({error})") from None
    return data


def _decode(data: bytearray) -> str:
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")


def read_versioned(path: PathLike, name: str, version: int) -> dict[str, Any]:
    """A JSON object whose "format" is `name` and whose "format_version" is from 1 to `version`."""
    try:
        content = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InvalidInputError(f"{path}, line {error.lineno}: not a {name} file ({error.msg})") from None
    except RecursionError:
        content = None
    if not isinstance(content, dict) or content.get("format") != name:
        raise InvalidInputError(f"{path}: not a {name} file")
    found = content.get("format_version")
    if found not in range(1, version + 1):
        raise InvalidInputError(f"{path}: has format version {found}, and this release reads up to version {version}")
    return content
