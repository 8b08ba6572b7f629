import hashlib
import os

from radlock.core import local


def test_remembered_hashes_never_hide_an_edit(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "_SETTLED_NS", 0)
    (folder := tmp_path / "images/inner").mkdir(parents=True)
    (path := folder / "a.png").write_bytes(b"one")
    before, stat = local.content_hash(folder.parent), path.stat()
    with monkeypatch.context() as patch:
        patch.setattr(local, "file_hash", None)
        assert local.content_hash(folder.parent) == before
    while path.stat().st_ctime_ns == stat.st_ctime_ns:
        path.write_bytes(b"two")
        os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert local.changed_names(before, local.content_hash(folder.parent)) == ["inner/a.png"]
    assert local.listing(folder.parent) == {"inner/a.png": hashlib.sha256(b"two").hexdigest()}
