"""Every repository here is a real one, made for the test."""

import asyncio
import json
import shutil
from pathlib import Path

import pytest
from aiohttp.test_utils import unused_port
from hook_rig import SECRETS, bearer, commit, git, head, push, request

import chinwag
from chinwag.core.errors import SetupError
from chinwag.features.webhook.checkout import Checkout
from chinwag.features.webhook.updater import Updater
from chinwag.testing.stage import BOT, Stage

CODE, MAIN = "src/chinwag/plugin.py", "src/chinwag/__main__.py"
PROJECT = '[project.entry-points."limnoria.plugins"]\nWebhook = "chinwag.plugin"\n'


class Deployment:
    """A repository, a clone of it, and the process that would run from the clone."""

    def __init__(self, folder, *clone_options):
        self.origin, self.clone, self.relaunches, self.fault = folder / "origin", folder / "clone", 0, ""
        self.origin.mkdir(exist_ok=True)
        git(self.origin, "init", "--quiet", "--initial-branch=main")
        small = dict.fromkeys(["src/chinwag/__init__.py", CODE, MAIN, "requirements.lock"], "")
        small["pyproject.toml"] = PROJECT
        self.first = commit(self.origin, {} if (self.origin / "src").exists() else small)
        git(folder, "clone", "--quiet", *clone_options, self.origin.as_uri(), "clone")
        self.source = self.clone / "src/chinwag"

    async def check_configuration(self):
        if self.fault:
            raise SetupError(self.fault)

    def relaunch(self):
        self.relaunches += 1

    def update(self):
        return Checkout(self.source).update("main")


@pytest.fixture
def deployed(tmp_path):
    return Deployment(tmp_path)


@pytest.fixture
async def updating(hooks, deployed):
    await hooks.start(git_branch="main")
    hooks.services.host.control = deployed
    return hooks


async def finished(hooks):
    await hooks.services.state(Updater).work


def test_a_shallow_clone_follows_its_branch(tmp_path):
    deployed = Deployment(tmp_path, "--depth=1")
    assert deployed.update() == ""
    new = commit(deployed.origin, {CODE: "x = 1"})
    assert deployed.update() == new == head(deployed.clone)


def test_new_code_is_tried_with_its_own_entry_points_and_not_the_installed_ones(deployed):
    trial = """
from importlib.metadata import entry_points
assert [plugin.value for plugin in entry_points(group="limnoria.plugins", name="Webhook")] == ["chinwag.plugin"]
"""
    new = commit(deployed.origin, {MAIN: trial})
    assert deployed.update() == new


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({CODE: "import no_such_module"}, "No module named 'no_such_module'"),
        ({"src/chinwag/used_late.py": "def ("}, "SyntaxError"),
        ({MAIN: "raise SystemExit('Error: No such table.')"}, "Starting the new code failed: No such table"),
        ({MAIN: "print('!! calc: no reply'); raise SystemExit('Keys: none.')"}, "new code failed: calc: no reply"),
        ({"pyproject.toml": PROJECT.replace("chinwag.plugin", "chinwag.gone")}, "No module named 'chinwag.gone'"),
        ({"pyproject.toml": "[project"}, "Reading the new pyproject.toml failed"),
        ({"notes": "theirs"}, "git merge failed"),
        ({"requirements.lock": "--no-index\n./missing.whl\n"}, "pip install failed"),
    ],
)
def test_a_bad_update_is_rolled_back(deployed, files, cause):
    (deployed.clone / "notes").write_text("mine")
    commit(deployed.origin, files)
    with pytest.raises(SetupError, match=f"{cause}.* Rolled back to {deployed.first}"):
        deployed.update()
    assert (head(deployed.clone), git(deployed.clone, "status", "--porcelain")) == (deployed.first, "?? notes")
    assert (deployed.clone / "notes").read_text() == "mine"


@pytest.mark.parametrize(
    ("local_work", "cause"),
    [
        (lambda clone: (clone / CODE).write_text("mine = 1"), "uncommitted changes"),
        (lambda clone: commit(clone, {"mine": ""}), "not a fast-forward"),
        (lambda clone: git(clone, "commit", "--amend", "--message=Another root"), "not a fast-forward"),
        (lambda clone: git(clone, "switch", "--create", "trial"), "on trial, and git_branch is main"),
        (lambda clone: git(clone, "remote", "set-url", "origin", str(clone / "gone")), "git fetch failed"),
    ],
)
def test_only_a_clean_checkout_is_fast_forwarded(deployed, local_work, cause):
    commit(deployed.origin, {CODE: "theirs = 1"})
    local_work(deployed.clone)
    before = head(deployed.clone), (deployed.clone / CODE).read_text()
    with pytest.raises(SetupError, match=cause):
        deployed.update()
    assert (head(deployed.clone), (deployed.clone / CODE).read_text()) == before


async def test_it_is_off_until_configured_and_needs_a_checkout(hooks, deployed):
    hooks.services.host.control = deployed
    assert (await hooks.post("update")).text == "update is off: set plugins.Webhook.git_branch."
    await hooks.start(git_branch="main")
    hooks.services.host.control, deployed.source = deployed, deployed.clone / "site-packages/chinwag"
    answer = await hooks.post("update")
    assert (answer.status, answer.text) == (409, "This bot doesn't run from a git checkout, so it can't update itself.")


async def test_only_a_push_to_the_branch_counts(updating):
    others = push(ref="refs/heads/trial"), push(ref="refs/tags/main"), push(deleted=True), {"zen": "hi"}
    assert [(await updating.post("update", body)).status for body in others] == [200] * 4
    assert (await updating.post("update", b'{"ref": "refs/heads/tri')).status == 400
    assert updating.services.state(Updater).work is None


@pytest.mark.parametrize(("requests", "waited"), [(3, 70), (40, 300)])
async def test_requests_put_the_update_off_but_not_for_ever(updating, deployed, requests, waited):
    """One comes every 20 seconds, until the update starts."""
    clock, now, started = updating.bench.clock, [0], []
    due = [20 * number for number in range(1, requests)]

    async def sleep(seconds):
        if asyncio.current_task() is not updating.services.state(Updater).work:
            await asyncio.Event().wait()
        end = now[0] + seconds
        while due and due[0] < end:
            now[0] = due.pop(0)
            await updating.post("update")
        now[0] = end

    async def note_start():
        started.append(now[0])

    clock.monotonic, clock.sleep, deployed.check_configuration = lambda: now[0], sleep, note_start
    new = commit(deployed.origin, {CODE: "x = 1"})
    assert (await updating.post("update", push("One"))).text == "I will update from main after 30 quiet seconds."
    await finished(updating)
    assert (started, deployed.relaunches, head(deployed.clone)) == ([waited], 1, new)


async def test_only_a_good_update_relaunches(updating, deployed, caplog):
    async def relaunches():
        await updating.post("update")
        await finished(updating)
        return deployed.relaunches

    assert await relaunches() == 0
    commit(deployed.origin, {CODE: "raise SystemExit('broken')"})
    assert await relaunches() == 0
    assert f"No update: Importing the new code failed: broken. Rolled back to {deployed.first}." in caplog.text
    commit(deployed.origin, {CODE: "mended = True"})
    deployed.fault = "The configuration file is broken."
    assert (await relaunches(), head(deployed.clone)) == (0, deployed.first)
    deployed.fault = ""
    assert await relaunches() == 1


async def test_the_real_bot_comes_back_with_the_new_code(tmp_path, monkeypatch):
    package, caches = Path(chinwag.__file__).parent, shutil.ignore_patterns("__pycache__")
    shutil.copytree(package, tmp_path / "origin/src/chinwag", ignore=caches)
    shutil.copy(package.parents[1] / "pyproject.toml", tmp_path / "origin")
    code = tmp_path / "origin/src/chinwag/features/webhook/settings.py"
    code.write_text(code.read_text().replace("The branch of", "Old help for the branch of"))
    deployed, address = Deployment(tmp_path), f"127.0.0.1:{unused_port()}"
    monkeypatch.setenv("PYTHONPATH", str(deployed.clone / "src"))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    ours = {"secrets": json.dumps(SECRETS), "git_branch": "main", "update_debounce": 0}
    settings = {f"plugins.Webhook.{name}": value for name, value in ours.items()}
    async with Stage.open(tmp_path / "home", settings | {"httpListen": address}) as stage:
        # Were it running from the project's own checkout, it would update that.
        assert "Old help" in await stage.command("config help plugins.Webhook.git_branch")
        await stage.command("config plugins.Webhook.update_debounce 0.01")
        new = commit(deployed.origin, {code: code.read_text().replace("Old help", "New help")})
        told = stage.owner.expect(lambda line: line.params[-1] == f"Updated to {new} of main. Restarting.")
        _, answer = await asyncio.gather(told, request(f"http://{address}/hooks/update", push("One"), bearer("update")))
        assert answer.status == 202
        await stage.bot.until_it_prints(f"Updated to {new}")
        await stage.server.until(lambda: not stage.server.network.member(BOT))
        await stage.bot.unless_it_ends(stage.server.until_joined(BOT, "#stage"))
        assert "New help" in await stage.command("config help plugins.Webhook.git_branch")
        assert await stage.command("config plugins.Webhook.update_debounce") == "0.01"
        assert (await request(f"http://{address}/hooks/deploy")).status == 202
        assert await stage.bot.stop() == 0
        assert "Traceback" not in stage.bot.output
