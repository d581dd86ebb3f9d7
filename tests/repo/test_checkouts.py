"""Checkouts that lack something: some of their files, or Git LFS."""

import hashlib
import shutil

import pytest

from jurybot.checks.dangling import dangling_symbols
from jurybot.code.codebase import Codebase
from jurybot.evidence.builder import ContextBuilder
from jurybot.repo.git import Git, GitError
from jurybot.repo.overlay import Overlay
from jurybot.repo.snapshot import UnreadableError
from jurybot.repo.source import select_change
from tests.repos import Repo

FILES = {"app/a.py": "def total(): pass\ntotal()\n", "far/b.py": "total = 2\n"}


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_has_no_deletions_and_keeps_new_files(repo, index):
    repo.commit(FILES)
    repo.git("sparse-checkout", "set", "--cone", index, "app")
    repo.write({"app/a.py": "x = 1\n", "other/new.py": "y = 1\n"})
    with Git.open(repo.path) as git:
        source = select_change(git)
        assert [file.path for file in source.change.files] == ["app/a.py", "other/new.py"]
        assert [match.path for match in source.head.search(["total"])] == ["far/b.py"]
        with Overlay(source.head) as overlay:
            overlay.write("far/b.py", b"total = 3\n")
            assert [file.path for file in overlay.changes()] == ["far/b.py"]


def test_a_lost_object_stops_only_what_asks_for_that_file(repo):
    repo.change(FILES, {"app/a.py": "total()\n"})
    blob = repo.git("rev-parse", "HEAD:far/b.py")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    with Git.open(repo.path) as git:
        source = select_change(git, "main", "HEAD")
        (shard,) = ContextBuilder(source).shards(source.change.files)
        assert [span.path for span in shard.spans] == ["app/a.py"]
        assert list(dangling_symbols(source, source.change.files)) == []
        with pytest.raises(GitError, match=blob):
            source.head.read("far/b.py")


def test_a_partial_clone_is_reviewed_without_its_remote(repo, tmp_path):
    repo.commit(FILES)
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", "--sparse", f"file://{repo.path}", str(tmp_path / "part"))
    part = Repo(tmp_path / "part")
    part.git("sparse-checkout", "set", "app")
    shutil.rmtree(repo.path)
    part.write({"app/a.py": "total()\n"})
    with Git.open(part.path) as git:
        source = select_change(git)
        assert ([file.path for file in source.change.files], source.head.absent) == (["app/a.py"], ["far/b.py"])
        assert [match.path for match in source.head.search(["total"])] == ["app/a.py"]
        assert Codebase(source.head).words.holders("total", "python") == ["app/a.py"]
        assert list(dangling_symbols(source, source.change.files)) == []
        with pytest.raises(UnreadableError, match="partial clone"):
            source.head.read("far/b.py")


def pointer(content):
    digest = hashlib.sha256(content).hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(content)}\n"


def test_lfs_that_is_configured_and_not_installed(repo, bare_path, monkeypatch, tmp_path):
    kept = dict.fromkeys(("same.bin", "edited.bin", "unfetched.bin"), pointer(b"old"))
    repo.commit(kept | {".gitattributes": "*.bin filter=lfs\n"})
    repo.git("config", "filter.lfs.process", "git-lfs filter-process")
    repo.git("config", "filter.lfs.required", "true")
    repo.write({"same.bin": b"old", "edited.bin": b"new", "unfetched.bin": pointer(b"old"), "a.py": "x = 1\n"})
    monkeypatch.setenv("PATH", str(bare_path))
    with Git.open(repo.path) as git:
        source = select_change(git)
        assert [file.path for file in source.change.files] == ["a.py", "edited.bin"]
        assert source.head.text("edited.bin") == pointer(b"new")
        with Overlay(source.head) as overlay:
            overlay.export(tmp_path)
    assert (tmp_path / "same.bin").read_text() == pointer(b"old")
