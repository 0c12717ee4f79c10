import pytest

from chinwag.core.clock import Clock
from chinwag.infra.documents.records import Skipped
from chinwag.infra.documents.sources import read_source
from chinwag.infra.http.client import Http


class SkippingClock(Clock):
    """A clock that moves only when something sleeps, and then at once."""

    slept = 0.0

    def monotonic(self):
        return 10**9 + self.slept

    async def sleep(self, seconds):
        self.slept += seconds


class Reading:
    """What one reading of a source gave."""

    def __init__(self, items):
        assert len({item.name for item in items}) == len(items)
        self.skipped = {item.name: item for item in items if isinstance(item, Skipped)}
        self.documents = {item.name: item for item in items if not isinstance(item, Skipped)}
        self.digests = {name: document.digest for name, document in self.documents.items()}


@pytest.fixture
def skipping_clock():
    return SkippingClock()


@pytest.fixture
async def read(skipping_clock):
    http = Http()

    async def read(source, known=None):
        return Reading([item async for item in read_source(str(source), http, skipping_clock, known)])

    yield read
    await http.close()


@pytest.fixture
def write():
    def write(folder, files):
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder

    return write
