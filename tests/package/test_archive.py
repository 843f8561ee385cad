"""The source archive."""

import os
import tarfile

from cli.conftest import run
from users import make


def test_it_holds_the_tracked_files_under_one_folder(archive, clone, unpacked):
    tracked = run("git", "-C", clone, "ls-files", "-z").stdout.split("\0")[:-1]
    with tarfile.open(archive) as members:
        assert members.getnames() == [f"{unpacked.name}/{name}" for name in tracked]
        assert {member.mode for member in members} == {0o644, 0o755}
    run("diff", "--recursive", "--exclude=.git", "--exclude=build", clone, unpacked)


def test_another_clone_gives_the_same_bytes(archive, git_url, tmp_path):
    run("sh", "-c", 'umask 077 && git clone "$0" "other clone"', git_url)
    os.utime("other clone/README.md", (0, 0))
    (tmp_path / "other clone/untracked.txt").write_text("private")
    make("other clone", "dist", env={"TZ": "Asia/Tokyo"})
    assert (tmp_path / "other clone/build" / archive.name).read_bytes() == archive.read_bytes()


def test_unpacked_it_makes_itself_again_less_what_was_built(archive, unpacked, tmp_path):
    (unpacked / "build").mkdir(exist_ok=True)
    (unpacked / "build/left.o").touch()
    make(unpacked, "dist", f"BUILD={tmp_path}")
    assert (tmp_path / archive.name).read_bytes() == archive.read_bytes()
