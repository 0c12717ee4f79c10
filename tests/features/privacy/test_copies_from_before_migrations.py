"""The copy that is made before a migration doesn't keep an erased person's data for ever."""

import os

from chinwag.features.privacy.command import privacy
from chinwag.features.privacy.old_copies import delete_old_copies

DAY = 86_400


async def test_a_copy_goes_once_it_is_a_month_old_and_somebody_has_erased_since(bench):
    def make_copy(name, days_ago):
        (bench.home.data / name).write_text("alice's data")
        os.utime(bench.home.data / name, (bench.clock.now() - days_ago * DAY,) * 2)

    async def copies_left():
        await delete_old_copies(bench.engine.services)
        return sorted(file.name.removeprefix("chinwag.db.") for file in bench.home.data.glob("chinwag.db.*"))

    make_copy("chinwag.db.mine", 90)
    make_copy("chinwag.db.revision-0011", 90)
    make_copy("chinwag.db.revision-0013-postgresql", 29)
    assert await copies_left() == ["mine", "revision-0011", "revision-0013-postgresql"]
    await bench.ask("erase", command=privacy)
    await bench.ask("erase confirm", command=privacy)
    assert await copies_left() == ["mine", "revision-0013-postgresql"]
    make_copy("chinwag.db.revision-0014", -1)
    bench.clock.skipped += 90 * DAY
    assert await copies_left() == ["mine", "revision-0014"]
