import pytest

from radlock.core import code


@pytest.mark.parametrize(
    "source",
    [
        "import kit.part",
        "import os\r\nfrom kit import part\r\n",
        "import os\rfrom kit import part\r",
        "import os; import kit.part\n",
        "if True: from . import part\n",
        "from . import (\n    other,  # (a remark)\n    part,\n)\n",
        "from kit \\\n    import part\n",
        "from kit import other, \\\n    part\n",
        "from  kit  import  part\n",
        "from .import part\n",
        "def later():\n\tfrom kit import(part)\n",
        '"""Text that has a line like this:\nimport (\n"""\nfrom kit import part\nprint(1)\n',
        "try:\n    pass\nexcept OSError:\n    class Late:\n        import kit.part\n",
    ],
)
def test_an_edit_to_an_imported_module_changes_the_digest_however_the_import_is_written(tmp_path, monkeypatch, source):
    (kit := tmp_path / "kit").mkdir()
    (kit / "__init__.py").touch()
    (kit / "main.py").write_bytes(source.encode())
    monkeypatch.syspath_prepend(tmp_path)
    digests = []
    for part, unused in ((1, 1), (1, 2), (2, 2)):
        (kit / "part.py").write_text(f"VALUE = {part}")
        (kit / "unused.py").write_text(f"VALUE = {unused}")
        code._source.cache_clear()
        code._inspect.cache_clear()
        digests.append(code.code_digest(["kit.main"]))
    assert digests[0] == digests[1] != digests[2]
