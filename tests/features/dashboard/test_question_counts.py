"""The dashboard counts each channel's unanswered questions, and shows none of their text."""

from dashboard_traffic import TOKEN, start

from chinwag.core.trace import Trace
from chinwag.infra.store import reply_traces
from chinwag.infra.store.tables import usage


async def test_it_shows_counts_and_no_text(bench, browser):
    url = await start(bench, helpers="bob")
    for channel in ("#ferns", "#ferns", "#<b>moss"):
        await bench.ask("when do kumquats ripen?", channel=channel)
    now = bench.clock.now()
    trace = Trace(now - 600, "they addressed me", turn=True, knowledge={"facts": ["kumquats"]})
    reply = reply_traces.Reply((await bench.rows(usage))[0].request_id, now, "net", "#ferns", "$alice", "alice", trace)
    await bench.engine.services.database.run(lambda db: reply_traces.add(db, reply))
    await bench.engine.idle()
    async with await browser.new_context() as context:
        page = await context.new_page()
        await page.goto(f"{url}/dashboard")
        await page.get_by_label("Admin token").fill(TOKEN)
        async with page.expect_navigation():
            await page.get_by_text("Log in", exact=True).click()
        rows = await page.locator("#questions tr").all_inner_texts()
        assert [row.split() for row in rows] == [["unanswered"], ["#ferns", "2"], ["#<b>moss", "1"]]
        assert "facts (1)" in await page.content()
        assert "kumquats" not in await page.content()
