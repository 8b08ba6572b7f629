"""The versioned Parquet files through which stages meet."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from radlock.core.errors import RadlockError
from radlock.core.files import atomic

FORMAT = 1


def use_system_memory() -> None:
    """Have Arrow allocate as NumPy does. Its own allocator starts by taking far more than a short job needs."""
    pa.set_memory_pool(pa.system_memory_pool())


def write_table(path: Path, table: pd.DataFrame | pa.Table, kind: str, **metadata: Any) -> None:
    """Replace the file with `table`, less its index, stamped with its kind, the format and `metadata`."""
    if isinstance(table, pd.DataFrame):
        table = pa.Table.from_pandas(table, preserve_index=False, nthreads=1)
    stamp = json.dumps({"format": FORMAT, "table": kind, **metadata}, sort_keys=True)
    table = table.replace_schema_metadata({**(table.schema.metadata or {}), "radlock": stamp})
    # Floats seldom repeat, and looking for repeats took most of the time.
    repeating = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
    with atomic(path) as temporary:
        pq.write_table(table, temporary, use_dictionary=repeating)


def read_metadata(path: Path, kind: str) -> dict[str, Any]:
    """Return a table's stamp. Another kind of table, or one from a later format, is refused."""
    try:
        stamp = json.loads((pq.read_schema(path).metadata or {}).get(b"radlock", b"{}"))
    except (OSError, pa.ArrowException) as error:
        raise RadlockError(f"{path}: not a readable Parquet file: {error}") from error
    if stamp.get("table") != kind:
        raise RadlockError(f"{path}: not a radlock {kind} table.")
    if stamp["format"] > FORMAT:
        raise RadlockError(f"{path}: has format {stamp['format']}; this radlock reads up to {FORMAT}. Upgrade it.")
    return stamp


def read_arrow(path: Path, kind: str, columns: list[str] | None = None) -> pa.Table:
    """Return some or all columns of a table whose stamp `read_metadata` accepts."""
    read_metadata(path, kind)
    try:
        # Starting threads takes longer than reading most of these tables.
        return pq.ParquetFile(path).read(columns, use_threads=False)
    except (OSError, pa.ArrowException) as error:
        raise RadlockError(f"{path}: not a readable Parquet file: {error}") from error


def read_table(path: Path, kind: str) -> pd.DataFrame:
    """Return, as a data frame, a table whose stamp `read_metadata` accepts."""
    return read_arrow(path, kind).to_pandas(use_threads=False)
