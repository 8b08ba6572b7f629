"""Small files that unpack to more than a table may have."""

import io

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from radlock.core.errors import RadlockError
from radlock.io.tables import formats, limits
from radlock.io.tables.sheet import Sheet


def repeated(text, rows):
    return pa.DictionaryArray.from_arrays(pa.repeat(0, rows), [text])


@pytest.mark.parametrize("nested", [False, True])
def test_parquet_that_repeats_a_long_text_is_refused_without_unpacking_it(tmp_path, monkeypatch, nested):
    column = repeated("x" * 500_000, 20_000)
    column = pa.ListArray.from_arrays(range(20_001), column) if nested else column
    pq.write_table(pa.table({"id": column}), tmp_path / "t", store_schema=False, compression="zstd")
    assert (tmp_path / "t").stat().st_size < 10_000
    monkeypatch.setattr(pq.ParquetFile, "read", lambda *_: pytest.fail("10 GB would be unpacked"))
    with pytest.raises(RadlockError, match="can have 1,073,741,824 bytes, unpacked"):
        Sheet.read(tmp_path / "t", "id")


def test_cells_are_counted_in_parquet_and_in_ragged_text(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TABLE_CELLS", 9999)
    pq.write_table(pa.table({"id": pa.repeat(1, 10_000)}), tmp_path / "t.parquet")
    (tmp_path / "t.csv").write_text("id\n" + "1\n" * 100 + "," * 100)
    for name in ("t.parquet", "t.csv"):
        with pytest.raises(RadlockError, match="can have 9,999 cells"):
            Sheet.read(tmp_path / name, "id")


@pytest.mark.parametrize("limit", ["MAX_WORKBOOK_BYTES", "MAX_WORKBOOK_CELLS"])
def test_a_workbook_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD2"] = "id", 1
    book.save(file)
    (tmp_path / "t").write_bytes(file.getvalue())
    monkeypatch.setattr(limits, limit, 5000)
    with pytest.raises(RadlockError, match=r"a workbook can have .*5,000"):
        Sheet.read(tmp_path / "t", "id")


@pytest.mark.parametrize(("cells", "strings"), [(2, 1), (2, 2), (8, 2), (100, 4)])
def test_rows_that_widen_between_batches_keep_their_places(tmp_path, monkeypatch, cells, strings):
    monkeypatch.setattr(formats, "_CELLS_AT_A_TIME", cells)
    monkeypatch.setattr(formats, "_STRINGS_AT_A_TIME", strings)
    (tmp_path / "t").write_text('A title\n\nof two lines\nid,x,y\na, "1,5",2\nb,3,4\n')
    cells = Sheet.read(tmp_path / "t", "id").cells
    assert cells.to_dict("index") == {5: {"id": "a", "x": "1,5", "y": "2"}, 6: {"id": "b", "x": "3", "y": "4"}}
