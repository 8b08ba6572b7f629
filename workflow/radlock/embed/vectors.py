"""The cache of vectors: per encoder a folder of Parquet parts, each named by its own hash."""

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
from radlock.core.parquet import read_arrow, write_table
from radlock.fetch.fetched import fetched

Vectors = NDArray[np.float32]
Place = tuple[Path, int]


class VectorCache:
    def __init__(self, job: Job, of: str) -> None:
        self.encoder = {
            "settings": job.order["encoder"],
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

    def add(self, keys: list[str], vectors: Vectors, **metadata: Any) -> None:
        temporary = self.folder / f"{TEMPORARY_PREFIX}{uuid.uuid4().hex}"
        write_vectors(temporary, keys, vectors, **self.encoder, **metadata)
        temporary.replace(self.folder / f"{file_hash(temporary)}.parquet")


def write_vectors(path: Path, keys: list[str], vectors: Vectors, **metadata: Any) -> None:
    column = pa.FixedSizeListArray.from_arrays(pa.array(vectors.ravel(), pa.float32()), vectors.shape[1])
    write_table(path, pa.table({"key": pa.array(keys, pa.string()), "vector": column}), "embeddings", **metadata)


def read_vectors(path: Path) -> tuple[list[str], Vectors]:
    table = read_arrow(path, "embeddings")
    return table["key"].to_pylist(), table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)


def read_part(part: Path) -> Vectors:
    if not part.is_file() or file_hash(part) != part.stem:
        raise RadlockError(f"{part}: this cache entry is missing or was changed. Delete it and run again.")
    return read_vectors(part)[1]
