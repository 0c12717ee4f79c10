"""Link F1, ancestor recall and speed of `chinwag threads`: python benchmarks/threads.py FOLDER

The folder has one of these:
- pairs of NAME.raw.txt and NAME.annotation.txt;
- logs NAME.txt, each line led by a letter that names its conversation, a capital where that starts;
- logs NAME.log of one dialogue at a time.
"""

import json
import resource
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from chinwag.infra.logfiles import read_log

CONTEXT = 10


def untangled(log):
    command = [sys.executable, "-m", "chinwag", "threads", log, "--json", "--context", str(CONTEXT)]
    rows = map(json.loads, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines())
    return {row["line"]: row for row in rows}


def annotated(file):
    parents = defaultdict(set)
    for row in file.read_text().splitlines():
        # The corpus counts lines from 0.
        parent, child = sorted(int(number) + 1 for number in row.split()[:2])
        parents[child].add(parent)
    return file.with_name(file.name.replace("annotation", "raw")), parents


def lettered(file, scratch):
    """A line's parent is the line before it in its conversation."""
    rows = [row.split(" ", 1) for row in file.read_text(encoding="utf-8").splitlines()]
    parents, latest = {}, {}
    for number, (letter, _) in enumerate(rows, 1):
        parents[number] = {latest.get(letter, number)}
        latest[letter.lower()] = number
    log = scratch / file.name
    log.write_text("".join(f"{text}\n" for _, text in rows), encoding="utf-8")
    return log, parents


def dialogue(log):
    """Each line answers the one before it, unless an hour has passed."""
    pairs = pairwise(read_log(log))
    return log, {line.number: {line.number if line.at - last.at > 3600 else last.number} for last, line in pairs}


def count(log, parents):
    rows, ancestors = untangled(log), {}
    spoken = [entry.number for entry in read_log(log) if entry.nick]
    counts = Counter(lines=len(rows), spoken=len(spoken))
    for number in sorted(parents):
        earlier = parents[number] - {number}
        ancestors[number] = wanted = set(sorted(earlier.union(*(ancestors.get(line, ()) for line in earlier)))[-5:])
        counts.update(
            right=rows[number]["parent"] in parents[number],
            links=1 + len(parents[number]),
            wanted=len(wanted),
            held=len(wanted.intersection(rows[number]["context"])),
            latest=len(wanted.intersection([line for line in spoken if line < number][-CONTEXT:])),
        )
    return counts


def report(name, counts):
    f1, wanted = 200 * counts["right"] / counts["links"], max(counts["wanted"], 1) / 100
    print(f"{name:<32}{f1:>8.1f}{counts['held'] / wanted:>17.1f}{counts['latest'] / wanted:>15.1f}", flush=True)


def measure(folder, scratch):
    logs = [annotated(file) for file in sorted(folder.glob("*.annotation.txt"))]
    logs = logs or [dialogue(log) for log in sorted(folder.glob("*.log"))]
    logs = logs or [lettered(file, scratch) for file in sorted(folder.glob("*.txt"))]
    if not logs:
        sys.exit(f"{folder} has no labelled logs.")
    print(f"{'':<32} link F1  ancestor recall  last {CONTEXT} lines")
    total = Counter()
    for log, parents in logs:
        report(log.name, counts := count(log, parents))
        total += counts
    report("all", total)

    # One long log, so that the time is not mostly that of starting Python.
    text = b"".join(log.read_bytes() for log, _ in logs)
    times = -(-20_000 // total["lines"])
    (scratch / "long").write_bytes(text * times)
    before = cpu_seconds()
    untangled(scratch / "long")
    rate = times / (cpu_seconds() - before)
    print(f"{total['lines'] * rate:,.0f} lines a CPU second, of which {total['spoken'] * rate:,.0f} spoken")


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(sys.argv[1]), Path(scratch))
