"""The cache of vectors: per encoder a folder of Parquet parts, each named by its own hash.

An ensemble's vector is its members' side by side, and the file's metadata give their `widths`.
"""

import uuid
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from radlock.core.errors import RadlockError
from radlock.core.files import TEMPORARY_PREFIX
from radlock.core.hashing import digest, file_hash
from radlock.core.job import Job
from radlock.core.parquet import read_arrow, read_metadata, write_table
from radlock.fetch.fetched import fetched

Vectors = NDArray[np.float32]
Place = tuple[Path, int]
NO_SINGLE_SPACE = "the model is an ensemble, which has no single embedding space. Use one of its members."


class VectorCache:
    def __init__(self, job: Job, of: str, unrelated: tuple[str, ...] = ()) -> None:
        """`unrelated` names settings that cannot change these vectors, be they the model's or a member's."""
        self.encoder = {
            "settings": _without(job.order["encoder"], unrelated),
            "weights": {role: source.hashes for role, source in fetched(job, "model").items()},
            "code": job.order["code"],
        }
        self.folder = job.config.store / "embeddings" / of / digest(self.encoder)

    def index(self, wanted: set[str]) -> dict[str, Place]:
        """Where each of the wanted keys is, if it is here."""
        places: dict[str, Place] = {}
        for part in sorted(self.folder.glob("[0-9a-f]*.parquet")):
            for row, key in enumerate(read_arrow(part, "embeddings", ["key"])["key"].to_pylist()):
                if key in wanted:
                    places.setdefault(key, (part, row))
        return places

    def add(self, keys: list[str], vectors: Vectors | list[Vectors], **metadata: Any) -> None:
        temporary = self.folder / f"{TEMPORARY_PREFIX}{uuid.uuid4().hex}"
        write_vectors(temporary, keys, vectors, **self.encoder, **metadata)
        temporary.replace(self.folder / f"{file_hash(temporary)}.parquet")


def _without(settings: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    kept = {name: value for name, value in settings.items() if name not in names}
    return kept | ({"members": [_without(member, names) for member in kept["members"]]} if "members" in kept else {})


def write_vectors(path: Path, keys: list[str], vectors: Vectors | list[Vectors], **metadata: Any) -> None:
    """One matrix, or one per member."""
    if isinstance(vectors, list):
        metadata |= {"widths": [member.shape[1] for member in vectors]} if len(vectors) > 1 else {}
        vectors = np.hstack(vectors)
    column = pa.FixedSizeListArray.from_arrays(pa.array(vectors.ravel(), pa.float32()), vectors.shape[1])
    write_table(path, pa.table({"key": pa.array(keys, pa.string()), "vector": column}), "embeddings", **metadata)


def read_members(path: Path) -> tuple[list[str], list[Vectors]]:
    """The keys, and a matrix per member. A single model is its own only member."""
    table = read_arrow(path, "embeddings")
    vectors = table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
    widths = read_metadata(path, "embeddings").get("widths", [vectors.shape[1]])
    return table["key"].to_pylist(), np.split(vectors, np.cumsum(widths)[:-1], axis=1)


def read_vectors(path: Path) -> tuple[list[str], Vectors]:
    keys, members = read_members(path)
    if len(members) > 1:
        raise RadlockError(f"{path}: {NO_SINGLE_SPACE}")
    return keys, members[0]


def read_part(part: Path) -> Vectors:
    return read_vectors(_intact(part))[1]


def read_part_members(part: Path) -> list[Vectors]:
    return read_members(_intact(part))[1]


def _intact(part: Path) -> Path:
    if not part.is_file() or file_hash(part) != part.stem:
        raise RadlockError(f"{part}: this cache entry is missing or was changed. Delete it and run again.")
    return part
