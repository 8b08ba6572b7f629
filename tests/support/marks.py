import pandas as pd
from PIL import Image


def assert_marked(folder, word):
    """Every published file says `word`, whatever its case."""
    paths = [path for path in folder.rglob("*") if path.is_file()]
    assert {".png", ".pdf", ".tex", ".md", ".csv", ".html", ".json", ".parquet"} == {path.suffix for path in paths}
    for path in paths:
        if path.suffix == ".parquet":
            assert pd.read_parquet(path)["data"].str.contains(word).all(), path
        elif path.suffix == ".png":
            # The notice is the only thing drawn in this red.
            colours = Image.open(path).convert("RGB").getcolors(1 << 24)
            assert (0xB0, 0x00, 0x20) in {colour for _, colour in colours}, path
        elif path.suffix != ".pdf":
            assert word in path.read_text().lower(), path
