"""Atomic writes, digests and the cache folder."""

import hashlib
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# What numpy raises on a damaged npz file.
NPZ_ERRORS = (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error)


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which takes the place of `target` on success."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{target.name}.", dir=target.parent))
    draft, old = scratch / target.name, scratch / f"{target.name}.old"
    try:
        yield draft
        if draft.is_dir() and target.is_dir():
            # A rename cannot replace a folder that has content.
            target.rename(old)
        draft.replace(target)
    finally:
        if old.exists() and not target.exists():  # interrupted between the two renames
            old.rename(target)
        shutil.rmtree(scratch)


def file_digest(path: Path) -> str:
    """A file's SHA-256, in hex."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_folder() -> Path:
    """Where things are kept that can be downloaded or made again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mpact"
