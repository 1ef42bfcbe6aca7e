"""Reading inputs within a limit, and writing outputs whole or not at all."""

import hashlib
import logging
import os
import secrets
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from segaudit.errors import refusal

_NEVER_WRITTEN = (".pdf", ".docx", ".pptx", ".xlsx", ".xls", ".ods", ".parquet", ".sav", ".gz")
PathLike = str | os.PathLike[str]
# A signal handler that ends the process at once removes these first.
unfinished: set[Path] = set()
# The digest of what came through standard input, by its size.
_piped_in: dict[int, bytes] = {}
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # our refusal says it better


def read_within(stream: Any, name: str, limit: int, size: int = 0) -> bytes:
    """All of a stream, refused as soon as it is known to pass `limit`. `size` is a first guess."""
    chunks, total = [], 0
    while max(size, total) <= limit and (chunk := stream.read(size or 2**24)):
        chunks.append(chunk)
        total, size = total + len(chunk), 0
    if max(size, total) > limit:
        raise refusal("file-too-large", file=name, megabytes=limit // 10**6)
    return b"".join(chunks)


def read_bytes(path: PathLike, limit: int) -> bytes:
    try:
        with open(path, "rb") as file:
            return read_within(file, str(path), limit, os.fstat(file.fileno()).st_size)
    except FileNotFoundError:
        raise refusal("no-such-file", file=str(path)) from None
    except OSError as error:
        raise refusal("cannot-read", file=str(path), detail=error.strerror) from None


def read_standard_input(limit: int) -> bytes:
    data = read_within(sys.stdin.buffer, "-", limit)
    _piped_in[len(data)] = hashlib.sha256(data).digest()
    return data


def _was_piped_in(path: Path) -> bool:
    """A pipe does not tell which file fed it, but the content does."""
    digest = _piped_in.get(path.stat().st_size) if path.is_file() else None
    return bool(digest) and digest == hashlib.sha256(read_bytes(path, sys.maxsize)).digest()


def as_utf8(data: bytes, name: str, encoding: str | None = None) -> tuple[bytes, str]:
    """The text in UTF-8, and the encoding that it came in. A byte-order mark has the first word."""
    from bs4.dammit import UnicodeDammit

    tried = [encoding] if encoding else ["utf-8", "cp1252"]
    found = UnicodeDammit(data or b"\n", user_encodings=tried)
    used, text = found.original_encoding, found.unicode_markup
    guessed = used not in (*tried, found.detector.sniffed_encoding)
    if not used or text is None or guessed or found.contains_replacement_characters or "\0" in text:
        raise refusal("not-text", file=name, encodings=tried)
    return (found.markup if used == "utf-8" else text.encode()), used


def check_outputs(
    outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None], also: str = ""
) -> None:
    """Refuse, before any work, outputs that cannot be written or would replace an input.
    `also` is an ending that is usually refused, but that these can have."""
    sources = [Path(source) for source in inputs if source and os.path.exists(source)]
    seen = set()
    for output in filter(None, outputs):
        path = Path(os.path.realpath(output))
        if os.path.exists(path) and (_was_piped_in(path) or any(map(path.samefile, sources))):
            raise refusal("output-is-input", file=str(output))
        if path.suffix.lower() in _NEVER_WRITTEN and path.suffix.lower() != also:
            raise refusal("output-kind", file=str(output))
        if path in seen:
            raise refusal("output-twice", file=str(output))
        if os.path.exists(output) and not os.path.isfile(output):
            raise refusal("output-not-a-file", file=str(output))
        if os.path.exists(path) and not (
            path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)
        ):
            raise refusal("output-read-only", file=str(output))
        if not os.path.isdir(path.parent) or not os.access(path.parent, os.W_OK):
            raise refusal("output-folder", folder=str(path.parent))
        seen.add(path)


def check_folder(folder: PathLike) -> None:
    """It is there or can be made."""
    path = Path(os.path.realpath(folder))
    nearest = path if os.path.exists(path) else path.parent
    if not os.path.isdir(nearest) or not os.access(nearest, os.W_OK):
        raise refusal("output-folder", folder=str(nearest))


@contextmanager
def replacing(
    output: PathLike, inputs: Iterable[PathLike | None] = (), also: str = ""
) -> Iterator[IO[bytes]]:
    """A file that takes the place of `output` once it is complete."""
    check_outputs([output], inputs, also)
    path = Path(os.path.realpath(output))
    draft = path.with_name(f".segaudit-{secrets.token_hex(6)}.tmp")
    unfinished.add(draft)
    try:
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise refusal(
            "cannot-write", file=str(output), detail=error.strerror or str(error)
        ) from None
    finally:
        if os.path.exists(draft):
            draft.unlink()
        unfinished.discard(draft)


def write_text(output: PathLike, text: str, inputs: Iterable[PathLike | None] = ()) -> None:
    with replacing(output, inputs) as file:
        file.write(text.encode())
