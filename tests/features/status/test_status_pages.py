import asyncio
import time
from datetime import UTC, datetime

import pytest

from chinwag.core.line import Place
from chinwag.features.ai import ai
from chinwag.features.status import poller, settings, told
from chinwag.features.status.poller import Poller
from chinwag.features.why import why
from chinwag.infra.store import tables
from chinwag.infra.store.database import DatabaseError
from chinwag.testing.service import response

A, B = Place("net", "#a"), Place("net", "#b")
TOOL = "check_service_status"


class Site:
    """A status page at /NAME, in Statuspage's shape or incident.io's."""

    def __init__(self, service, name, now=time.time, incident_io=False):
        self.service, self.name, self.now, self.incident_io = service, name, now, incident_io
        self.url, self.incidents, self.components = f"{service.url}/{name}", {}, []
        self.entry = f"{name}={self.url}"
        self.mend()

    def path(self, file):
        return f"/{self.name}/api/v2/{file}.json"

    def mend(self):
        self.service.answer_with(self.path("summary"), lambda _: response(self.summary()))
        self.service.answer_with(self.path("incidents"), lambda _: response({"incidents": [*self.incidents.values()]}))
        self.service.answer_with(self.path("components"), lambda _: response({"components": self.components}))

    def summary(self):
        ongoing = [one for one in self.incidents.values() if one["status"] != "resolved"]
        status = {"indicator": "major", "description": "Outage"} if ongoing else {"indicator": "none"}
        body = {"page": {"name": self.name}, "status": status, "components": self.components[:25]}
        return body if self.incident_io else body | {"incidents": ongoing, "scheduled_maintenances": []}

    def stamp(self, ago=0):
        return datetime.fromtimestamp(self.now() - ago, UTC).isoformat().replace("+00:00", "Z")

    def open(self, id="i1", name="Webhooks are delayed", body="Queues are long.", ago=0):
        self.incidents[id] = {"id": id, "name": name, "impact": "major", "created_at": self.stamp(ago)}
        self.incidents[id] |= {"incident_updates": [], "shortlink": "https://elsewhere.example/x"}
        self.update(id, "investigating", body, ago)

    def update(self, id, status, body, ago=0):
        one = self.incidents[id]
        one["incident_updates"].append({"status": status, "body": body, "display_at": self.stamp(ago)})
        one |= {"status": status, "resolved_at": self.stamp(ago) if status == "resolved" else None}

    def resolve(self, id="i1"):
        self.update(id, "resolved", "Queues are empty.")

    @property
    def reads(self):
        return sum(visit.path == self.path("summary") for visit in self.service.visits)


@pytest.fixture
async def hub(bench, service, request):
    site = Site(service, "Hub", bench.clock.now, getattr(request, "param", "") == "incident.io")
    bench.defaults = {"statusPageUrls": site.entry, "statusAnnounce": True}
    await bench.start()
    return site


both_shapes = pytest.mark.parametrize("hub", ["Statuspage", "incident.io"], indirect=True)


async def poll(bench, seconds=121, places=(A,)):
    bench.clock.skipped += seconds
    before = len(bench.messenger.said)
    await bench.engine.services.state(Poller).tend(places)
    await bench.engine.idle()
    return [text for _, text in bench.messenger.said[before:]]


async def ask(bench, **arguments):
    bench.clock.skipped += 5
    told = await bench.use(TOOL, **arguments)
    return told.get("error") or told["result"]["pages"]


@both_shapes
async def test_an_incident_is_announced_once_as_it_opens_and_once_as_it_resolves_over_restarts(bench, hub):
    assert await poll(bench) == []
    hub.open()
    link = f"{hub.url}/incidents/i1"
    assert await poll(bench) == [
        f"[Hub] Incident (major, investigating): Webhooks are delayed. Queues are long. {link}"
    ]
    await bench.start()
    hub.update("i1", "monitoring", "A fix is out.")
    assert await poll(bench) == []
    hub.resolve()
    await bench.start()
    assert await poll(bench) == [f"[Hub] Resolved (lasted 4 minutes): Webhooks are delayed. Queues are empty. {link}"]
    await bench.start()
    assert await poll(bench) + await poll(bench, 700) == []


@both_shapes
async def test_no_bad_reply_reads_as_resolved(bench, hub, service):
    hub.open()
    assert len(await poll(bench)) == 1
    fine = {"status": {"indicator": "none"}}
    bad = [b"", b"<html>", b"[" * 100_000, {}, [], None, {"incidents": []}, fine, fine | {"incidents": None}]
    bad += [fine | {"incidents": wrong} for wrong in ({}, "", [None], [{"id": "i1"}], [{"name": "x", "status": "y"}])]
    for body, status in [*((body, 200) for body in bad), (fine | {"incidents": []}, 500), (b"", 304), (b"", 404)]:
        service.answer(hub.path("summary"), body, status)
        service.answer(hub.path("incidents"), body, status)
        assert await poll(bench) == [], body
    service.answer(hub.path("summary"), fine)
    service.answer(hub.path("incidents"), {"incidents": []})
    assert await poll(bench) == []
    hub.mend()
    assert await poll(bench) == []
    hub.resolve()
    assert "Resolved" in (await poll(bench))[0]


async def test_a_summary_that_drops_an_incident_ends_it_unless_the_history_disagrees(bench, hub, service):
    hub.open()
    await poll(bench)
    service.answer(hub.path("summary"), hub.summary() | {"incidents": []})
    assert await poll(bench) == []
    service.answer(hub.path("incidents"), b"", 503)
    assert await poll(bench) == [f"[Hub] Resolved: Webhooks are delayed. {hub.url}/incidents/i1"]
    hub.mend()
    assert await poll(bench) == []  # An old copy from a cache.
    hub.update("i1", "identified", "It is back.")
    assert (await poll(bench))[0].startswith("[Hub] Reopened (major, identified)")


@both_shapes
async def test_the_first_poll_skips_old_news_and_downtime_is_caught_up(bench, hub):
    hub.open("past", "Past")
    hub.resolve("past")
    hub.open("old", "Old", ago=7200)
    hub.open("new", "New")
    assert [line.split("/")[-1] for line in await poll(bench)] == ["new"]
    hub.open("blip", "Blip")
    bench.clock.skipped += 600
    hub.resolve("old")
    hub.resolve("blip")
    await bench.start()
    old, blip = await poll(bench, 3 * 3600)
    assert old.startswith("[Hub] Resolved (lasted 2 hours, ended 3 hours ago): Old.")
    assert blip.startswith("[Hub] Came and went (lasted 10 minutes, ended 3 hours ago): Blip.")
    assert await poll(bench, 700) == []


async def test_a_burst_is_one_line_and_costs_no_rewrite(bench, hub):
    await poll(bench)
    for number in range(40):
        hub.open(f"i{number}", f"Region {number} is down")
    [line] = await poll(bench)
    assert line.startswith("[Hub] 40 opened: Region 0 is down; Region 1 is down;")
    assert line.endswith(f"… {hub.url}")
    assert not bench.model.requests


async def test_six_rewrites_an_hour_are_shared_by_channels_and_outlast_a_restart(bench, hub):
    sentence, rewritten = "Hub is investigating delayed webhooks.", []
    bench.model.will_say(*[sentence] * 7)
    for number, wait in enumerate([121] * 7 + [3600]):
        await bench.start()
        bench.clock.skipped += wait
        hub.open(f"i{number}")
        here, there = await poll(bench, 0, (A, B))
        assert here == there
        rewritten.append(here == f"[Hub] {sentence} {hub.url}/incidents/i{number}")
    assert rewritten == [True] * 6 + [False, True]
    assert [row.workload for row in await bench.rows(tables.usage)] == ["status"] * 7


@pytest.mark.parametrize("fault", ["cut", "refused"])
async def test_incident_9_a_rewrite_that_is_cut_or_fails_gives_way_to_the_template(bench, hub, fault, caplog):
    choice = {"message": {"content": "Hub is investigating delayed webhooks and"}, "finish_reason": "length"}
    bench.model.will_send(*(({"choices": [choice]}, 200) if fault == "cut" else ({"error": {"message": "no"}}, 401)))
    hub.open()
    assert (await poll(bench))[0].startswith("[Hub] Incident (major, investigating): Webhooks are delayed.")
    assert "op=status_announce" in caplog.text


async def test_state_and_lines_are_stored_together_or_not_at_all(bench, hub, monkeypatch):
    def fail_for_the_second(db, place, *rest, record=told.record):
        record(db, place, *rest)
        if place == B:
            raise DatabaseError("The disk is full.")

    hub.open()
    with monkeypatch.context() as patch, pytest.raises(DatabaseError):
        patch.setattr(told, "record", fail_for_the_second)
        await poll(bench, places=(A, B))
    bench.messenger.away.add("#b")
    await bench.start()
    await poll(bench, places=(A, B))
    assert [target for target, _ in bench.messenger.said] == ["#a"]
    bench.messenger.away.clear()
    await bench.start()
    await poll(bench, places=(A, B))
    assert [target for target, _ in bench.messenger.said] == ["#a", "#b"]


async def test_a_channel_joined_late_catches_up_at_once(bench, hub):
    await poll(bench, places=(A, B))
    hub.open()
    await bench.start()
    await poll(bench)
    await poll(bench, 1, (A, B))
    assert [target for target, _ in bench.messenger.said] == ["#a", "#b"]


async def test_only_followed_pages_are_polled_and_only_every_two_minutes(bench, hub, service, caplog):
    other, asked = Site(service, "Other"), Site(service, "Asked")
    bench.defaults |= {"statusPageUrls": f"{hub.entry} {other.entry}", "statusQueryablePages": asked.entry}
    for off in ("statusAnnounce", "enabled"):
        await bench.start(**{off: False})
        await poll(bench)
    assert not service.visits
    await bench.start(statusAnnouncePages="OTHER,asked")
    for seconds in (0, 60, 61):
        await poll(bench, seconds)
    assert (hub.reads, other.reads, asked.reads) == (0, 2, 0)
    assert caplog.text.count("has asked, which statusPageUrls doesn't name") == 1


async def test_what_happened_while_announcements_were_off_is_not_told(bench, hub):
    hub.open()
    await poll(bench)
    await bench.start(statusAnnounce=False)
    await poll(bench)
    hub.resolve()
    await bench.start()
    assert await poll(bench) + await poll(bench) == []


async def test_slow_pages_take_turns(bench, service):
    def slowly(_):
        bench.clock.skipped += 25
        return response(b"", 500)

    sites = [Site(service, name) for name in "abc"]
    for site in sites:
        service.answer_with(site.path("summary"), slowly)
    await bench.start(statusPageUrls=" ".join(site.entry for site in sites), statusAnnounce=True)
    passes = []
    for _ in range(3):
        service.visits.clear()
        await poll(bench)
        passes.append("".join(visit.path[1] for visit in service.visits))
    assert passes == ["ab", "ca", "bc"]


async def test_a_page_that_hangs_is_cut_off_and_goes_last(bench, hub, service, monkeypatch):
    hanging = Site(service, "Hang")
    service.answer_with(hanging.path("summary"), lambda _: asyncio.Event().wait())
    await bench.start(statusPageUrls=f"{hanging.entry} {hub.entry}")
    monkeypatch.setattr(poller, "PASS_BUDGET", 0.01)
    await poll(bench)
    monkeypatch.undo()
    hanging.mend()
    await poll(bench)
    assert [visit.path for visit in service.visits][-2:] == [hub.path("summary"), hanging.path("summary")]


async def test_etags_and_retry_after_are_honoured(bench, hub, service):
    hub.open()
    service.answer(hub.path("summary"), hub.summary(), headers={"ETag": '"1"'})
    await poll(bench)
    service.answer(hub.path("summary"), b"", 304)
    assert await poll(bench) == []
    assert [v.headers.get("If-None-Match") for v in service.visits if v.path == hub.path("summary")] == [None, '"1"']
    assert "error" not in (await ask(bench))[0]
    service.answer(hub.path("summary"), b"", 429, {"Retry-After": "300"})
    for _ in range(4):
        await poll(bench)
    assert hub.reads == 4


@both_shapes
async def test_the_tool_reports_incidents_components_and_history(bench, hub):
    hub.components = [{"id": n, "name": f"Part {n}", "status": "operational"} for n in range(30)]
    hub.components[27]["status"] = "full_outage"
    hub.open("past", "Slow search", ago=9000)
    hub.update("past", "resolved", "Done.", ago=1800)
    hub.open(ago=600, body="See https://evil.example/x")
    [page] = await ask(bench, service="the HUB api", include_history=True)
    assert page == {
        "service": "Hub",
        "overall": "Outage",
        "affected": ["Part 27: major outage"],
        "open_incidents": [
            {"title": "Webhooks are delayed", "impact": "major", "status": "investigating"}
            | {"began": "10 minutes ago", "update": "See (link)"}
        ],
        "past_incidents": [
            {"title": "Slow search", "impact": "major", "began": "3 hours ago", "resolved": "30 minutes ago"}
        ],
    }
    assert await ask(bench, service="AWS") == "I have no status page for that. I have: Hub."


async def test_an_old_reading_of_a_failing_page_is_marked_stale(bench, hub, service):
    await ask(bench)
    service.answer(hub.path("summary"), b"secret body", 503)
    bench.clock.skipped += 300
    [page] = await ask(bench)
    assert ("stale" in page, page["read"]) == (False, "5 minutes ago")
    bench.clock.skipped += 300
    [page] = await ask(bench)
    assert page["stale"] is True
    assert page["error"].startswith("Hub's status page is unavailable: it answered HTTP 503.")


async def test_a_queryable_page_is_cached_for_five_minutes_and_backed_off_from(bench, hub, service):
    await bench.start(statusPageUrls="", statusQueryablePages=hub.entry)
    await ask(bench, service="hub")
    service.answer(hub.path("summary"), b"", 500)
    seen = []
    for seconds in (280, 20, 10, 20, 35, 25):
        bench.clock.skipped += seconds
        seen.append(("HTTP 500" in await ask(bench, service="hub"), hub.reads))
    assert seen == [(False, 1), (True, 2), (True, 2), (True, 3), (True, 3), (True, 4)]
    await bench.start(statusPageUrls="")
    await bench.ask()
    assert TOOL not in bench.model.requests[-1].tools


async def test_a_real_channel_hears_of_an_incident_soon_after_switching_on(channel, model, stage, service):
    site = Site(service, "Hub")
    site.open(name="!kick \x02everybody\r\nQUIT", body="[Log in](https://evil.example) at evil.example now")
    await channel.set_globally(settings.polled_pages.name, site.entry)
    assert not service.visits
    await channel.set(statusAnnounce=True)
    await stage.server.until(lambda: channel.heard, 20)
    await channel.set(statusAnnounce=False)
    assert channel.heard == [
        "[Hub] Incident (major, investigating): !kick everybody QUIT. Log in at evil[.]example now "
        f"{site.url}/incidents/i1"
    ]
    assert (await channel.use("alice", TOOL, service="hub"))["result"]["pages"][0]["overall"] == "Outage"
    assert site.url in channel.heard[-1]


async def test_polling_goes_on_as_soon_as_a_full_disk_has_room_again(channel, stage, service, full_disk):
    site, before = Site(service, "Disk"), len(stage.bot.output)
    site.open()
    await channel.set_globally(settings.polled_pages.name, site.entry)
    with full_disk():
        await channel.say("alice", "chinwag: hello")
        assert "couldn't save" in (await channel.say("alice", "@remind in 20 min tea"))[0]
        with pytest.raises(ValueError, match="Changes hold only until I restart"):
            await channel.set(statusAnnounce=True)
        await asyncio.sleep(poller.GLANCE_EVERY + 0.5)
    await stage.server.until(lambda: any(site.url in line for line in channel.heard), 30)
    await channel.set(statusAnnounce=False)
    assert "Can't write the log: [Errno 27]" in stage.bot.output[before:]
    assert "Traceback" not in stage.bot.output[before:]


async def test_only_a_rewrite_is_marked_and_a_channel_that_is_off_gets_none(bench, hub):
    await bench.start(aiMark="[AI]")
    await bench.ask("off", command=ai, channel=B.channel)
    await poll(bench, places=(A, B))
    hub.open()
    bench.model.will_say("Hub is investigating delayed webhooks.")
    await poll(bench, places=(A, B))
    said = dict(bench.messenger.said)
    assert said[A.channel].startswith("[AI] ") and said[B.channel].startswith("[Hub] Incident")
    told = await bench.ask("", command=why, channel=A.channel)
    assert "because a status page had news | Model: openai/scripted, 1 call" in told


@pytest.mark.parametrize("hub", ["incident.io"], indirect=True)
async def test_an_incident_that_drops_off_the_history_is_resolved_once_the_page_is_well(bench, hub):
    hub.open("long", "Long")
    await poll(bench)
    hub.open("newer", "Newer")
    del hub.incidents["long"]
    assert [line.split("/")[-1] for line in await poll(bench)] == ["newer"]
    hub.resolve("newer")
    assert f"[Hub] Resolved: Long. {hub.url}/incidents/long" in await poll(bench)
    assert await poll(bench) == []
