"""Writing a file whole or not at all."""

import contextlib
import os
import shutil
import uuid
from os import PathLike
from pathlib import Path


def write_whole(path: str | PathLike[str], content: str | bytes) -> None:
    """Replace a plain file in one step; write to a pipe or a device, which must stay in place."""
    # Not resolved yet: /dev/stdout may lead to a pipe that has no name.
    target = Path(path).expanduser()
    data = content.encode() if isinstance(content, str) else content
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)
        else:
            _swap(target.resolve(), data)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None


def _swap(target: Path, data: bytes) -> None:
    """Write beside the target and then swap, so that a failure leaves the old file as it was."""
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        os.replace(draft, target)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
