"""Hashes of the user's own files and folders, remembered so that a large folder is read once."""

import time
from pathlib import Path

from radlock.core.errors import RadlockError
from radlock.core.files import read_json, visible_files, write_json
from radlock.core.hashing import digest, file_hash

STATE = Path(".radlock")
# Coarse file-system clocks cannot tell two quick writes apart, so very fresh files are always read.
_SETTLED_NS = 3_000_000_000


def listing(root: Path) -> dict[str, str]:
    """SHA-256 by relative name, of one file or of every file in a folder."""
    memo_path = STATE / "hashes" / f"{digest(str(root.resolve()))}.json"
    memo = read_json(memo_path) if memo_path.exists() else {}
    base, paths = (root, visible_files(root)) if root.is_dir() else (root.parent, [root])
    hashes, settled = {}, {}
    for path in paths:
        name = path.relative_to(base).as_posix()
        try:
            stat = path.stat()
            # Unlike the modification time, the change time cannot be set back.
            stamp = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
            hashes[name] = memo[name][1] if name in memo and memo[name][0] == stamp else file_hash(path)
        except OSError as error:
            raise RadlockError(f"{path}: cannot be read: {error.strerror}") from error
        if time.time_ns() - stat.st_ctime_ns > _SETTLED_NS:
            settled[name] = [stamp, hashes[name]]
    if settled != memo:
        write_json(memo_path, settled)
    return hashes


def content_hash(root: Path) -> str:
    """A file's SHA-256, or the digest of a folder's listing. Names can identify patients, so they stay here."""
    hashes = listing(root)
    if not root.is_dir():
        return hashes[root.name]
    total = digest(hashes)
    if not _listing_path(total).exists():
        write_json(_listing_path(total), hashes)
    return total


def changed_names(before: str, after: str) -> list[str]:
    """The files that differ between two folder digests, if both were seen in this project."""
    if not (_listing_path(before).exists() and _listing_path(after).exists()):
        return []
    old, new = read_json(_listing_path(before)), read_json(_listing_path(after))
    return sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))


def _listing_path(total: str) -> Path:
    return STATE / "listings" / f"{total}.json"
