"""CPU time of the log reader and the history service: python benchmarks/logs.py FOLDER (of *.raw.txt logs)."""

import sys
import tempfile
import time
from datetime import date
from pathlib import Path

from chinwag.features.history.folder import Folder
from chinwag.features.history.protocol import Query
from chinwag.features.history.search import Search
from chinwag.infra.logfiles import read_log

SIZE = 50_000_000
QUERIES = (
    "recap",
    "remember the nvidia driver problem?",
    "zzyzx",
    "earlier someone fixed grub boot errors after upgrading kernel packages on a thinkpad",
)

talk = b"".join(path.read_bytes() for path in sorted(Path(sys.argv[1]).rglob("*.raw.txt")))
with tempfile.TemporaryDirectory() as folder:
    log = Path(folder, "#chan.log")
    log.write_bytes((talk * (SIZE // len(talk) + 1))[:SIZE])
    start = time.process_time()
    lines = sum(1 for _ in read_log(log))
    print(f"read_log: {lines / (time.process_time() - start):,.0f} lines a second")
    for words in QUERIES:
        start = time.process_time()
        answer = Search(Folder(Path(folder), "net"), Query("net", "#chan", words), date.min, lambda: False).run()
        print(f"{1000 * (time.process_time() - start):5.0f} ms, {len(answer.lines):2} lines: {words}")
