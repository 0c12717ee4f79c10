import asyncio
import os
import subprocess
import tempfile

import pytest

from chinwag.core.errors import ChinwagError
from chinwag.infra.documents import git as git_source
from chinwag.infra.documents import limits
from chinwag.infra.documents.forges import on_forge
from chinwag.infra.documents.sources import kind_of, shown


def git(folder, *arguments):
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@a.test", *arguments]
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)


def commit(folder):
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Write")


@pytest.fixture
def repository(tmp_path, write, monkeypatch):
    """A repository with two documents. No clone of it may be left behind."""
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    folder = write(tmp_path / "r.git", {"README.md": "Hello.", "docs/set up.md": "# Use TLS\nOn 6697."})
    git(folder, "init", "-b", "trunk")
    commit(folder)
    yield folder
    assert not list((tmp_path / "scratch").iterdir())


async def test_a_branch_is_read_and_only_its_changes_are_parsed(read, write, repository):
    first = await read(repository.as_uri())
    assert first.documents["docs/set up.md"].passages[0].link == ""
    git(repository, "switch", "-c", "next")
    commit(write(repository, {"README.md": "Goodbye."}))
    git(repository, "switch", "trunk")
    second = await read(repository.as_uri() + "#next", first.digests)
    assert second.documents["README.md"].passages[0].text == "Goodbye."
    assert second.documents["docs/set up.md"].passages is None
    with pytest.raises(ChinwagError, match="no such branch"):
        await read(repository.as_uri() + "#gone")


async def test_a_folder_on_a_forge_links_to_its_files(read, repository, monkeypatch, tmp_path):
    environment = git_source._environment
    stand_in = {f"url.{tmp_path.as_uri()}/.insteadOf": "https://github.com/o/"}
    monkeypatch.setitem(git_source._ENVIRONMENT, "GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.setattr(git_source, "_environment", lambda config: environment(config | stand_in))
    found = await read("https://me:secret@github.com/o/r/tree/trunk/docs")
    [passage] = found.documents["set up.md"].passages
    assert passage.link == "https://github.com/o/r/blob/trunk/docs/set%20up.md#use-tls"
    (repository / "out").symlink_to(tmp_path)
    commit(repository)
    with pytest.raises(ChinwagError, match="not within"):
        await read("https://github.com/o/r/tree/trunk/out")


async def test_no_hook_filter_or_submodule_is_run(read, write, repository, tmp_path, monkeypatch):
    ran = tmp_path / "ran"
    config = f'[core]\nhooksPath={tmp_path}/hooks\n[filter "x"]\nsmudge=touch {ran}\n'
    write(tmp_path, {".gitconfig": config, "hooks/post-checkout": f"#!/bin/sh\ntouch {ran}\n"})
    (tmp_path / "hooks/post-checkout").chmod(0o755)
    git(repository, "-c", "protocol.file.allow=always", "submodule", "add", repository.as_uri(), "inner")
    commit(write(repository, {".gitattributes": "*.md filter=x"}))
    monkeypatch.setenv("HOME", str(tmp_path))
    assert set((await read(repository.as_uri())).documents) == {"README.md", "docs/set up.md"}
    assert not ran.exists()


async def test_a_login_is_sent_but_never_shown(read, service):
    service.answer("/r.git/info/refs", b"", 401, {"WWW-Authenticate": "Basic"})
    with pytest.raises(ChinwagError, match="needs a login") as raised:
        await read(f"http://me:secret@127.0.0.1:{service.port}/r.git")
    assert "secret" not in str(raised.value)
    assert service.visits[0].headers["Authorization"] == "Basic bWU6c2VjcmV0"


async def test_a_clone_has_limits(read, repository, service, monkeypatch):
    monkeypatch.setattr(limits, "CLONE_BYTES", 10)
    with pytest.raises(ChinwagError, match="is larger than"):
        await read(repository.as_uri())
    monkeypatch.setattr(limits, "CLONE_SECONDS", 0.3)
    service.answer_with("/r.git/info/refs", lambda _: asyncio.Event().wait())
    with pytest.raises(ChinwagError, match="seconds to clone"):
        await read(service.url + "/r.git")


@pytest.mark.parametrize(
    ("source", "link"),
    [
        ("git@github.com:o/r.js.git", "https://github.com/o/r.js/blob/main/a.md"),
        ("https://token@github.com/o/r/", "https://github.com/o/r/blob/main/a.md"),
        ("https://gitlab.com/g/sub/r.git#main", "https://gitlab.com/g/sub/r/-/blob/main/a.md"),
        ("https://gitlab.com/g/r/-/tree/main/doc?ref_type=heads", "https://gitlab.com/g/r/-/blob/main/doc/a.md"),
        ("ssh://git@codeberg.org/o/r.git", "https://codeberg.org/o/r/src/branch/main/a.md"),
    ],
)
def test_the_links_of_the_forges(source, link):
    assert kind_of(source) == "git" and on_forge(source).link("main", "a.md") == link


@pytest.mark.parametrize(
    ("source", "kind", "public"),
    [
        ("https://me:p/a@ss@a.test/r.git", "git", "https://a.test/r.git"),
        ("https://a.test:8443/@me/docs?token=x", "site", "https://a.test:8443/@me/docs"),
        ("https://github.com.a.test/o/r", "site", "https://github.com.a.test/o/r"),
        ("ext::sh", "folder", "ext::sh"),
    ],
)
def test_a_source_is_known_by_its_form_and_shown_without_credentials(source, kind, public):
    assert (kind_of(source), shown(source)) == (kind, public)


@pytest.mark.parametrize("address", ["zorb::anything", "zorb://anything", "ext::git-remote-zorb"])
async def test_a_protocol_that_would_run_a_program_is_refused(address, write, tmp_path, monkeypatch):
    ran = tmp_path / "ran"
    programs = write(tmp_path / "bin", {"git-remote-zorb": f"#!/bin/sh\ntouch {ran}\n"})
    (programs / "git-remote-zorb").chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    with pytest.raises(ChinwagError, match="I clone only over"):
        await anext(git_source.read_repository(address))
    assert not ran.exists()
