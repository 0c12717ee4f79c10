"""The labelled #ubuntu logs, and imitations of other kinds of channel made from them."""

import codecs
import re
from collections import defaultdict
from dataclasses import dataclass, replace

from chinwag.infra.logfiles import read_log
from chinwag.text.threads import REACH
from chinwag.text.threads.line_features import name_key, read


@dataclass(frozen=True)
class Spoken:
    number: int
    at: float
    nick: str
    text: str
    action: bool
    # Empty for a line that has no label.
    parents: frozenset


def load(annotation):
    """A log's spoken lines, from a reach before its first label to its last."""
    parents = defaultdict(set)
    for row in annotation.read_text().splitlines():
        parent, child = sorted(map(int, row.split()[:2]))
        parents[child].add(parent)
    entries = enumerate(read_log(annotation.with_name(annotation.name.replace("annotation", "raw"))))
    lines = [Spoken(n, e.at, e.nick, e.text, e.action, frozenset(parents.get(n, ()))) for n, e in entries if e.nick]
    labelled = [index for index, line in enumerate(lines) if line.parents]
    return lines[max(labelled[0] - REACH, 0) : labelled[-1] + 1]


def ancestors(lines):
    """For each labelled line, its five latest ancestors."""
    found = {}
    for line in lines:
        if line.parents:
            parents = line.parents - {line.number}
            found[line.number] = sorted(parents.union(*(found.get(parent, ()) for parent in parents)))[-5:]
    return found


def roots(lines):
    """For each line that has a label or a labelled reply, the first known line of its thread."""
    found = {}
    for line in lines:
        if line.parents:
            parent = max(line.parents)
            found[line.number] = found.setdefault(parent, parent)
    return found


def imitations(lines, random):
    """Deals a log's threads out to a few quieter channels, each with habits of its own."""
    threads = _threads(lines)
    random.shuffle(threads)
    channels = random.choice((2, 3, 5, 8))
    for start in range(channels):
        chosen = threads[start::channels]
        if sum(map(len, chosen)) < 20:
            continue
        quiet = _recast(chosen, random, naming=random.choice((0, 0.15, 0.4, 1)), regulars=random.random() < 0.6)
        quiet = _slowed(quiet, random) if random.random() < 0.6 else quiet
        yield _foreign(quiet) if random.random() < 0.3 else quiet


def _threads(lines):
    threads, firsts = defaultdict(list), roots(lines)
    for line in lines:
        if line.number in firsts:
            threads[firsts[line.number]].append(line)
    return list(threads.values())


def _recast(threads, random, naming, regulars):
    """Keeps the share `naming` of leading nicks. With `regulars`, the same few people are in every thread."""
    everyone = sorted({line.nick for thread in threads for line in thread})
    cast = random.sample(everyone, min(len(everyone), random.randint(2, 8)))
    lines = []
    for thread in threads:
        keys = list(dict.fromkeys(name_key(line.nick) for line in thread))
        others = [nick for nick in everyone if nick not in cast]
        parts = dict(zip(keys, random.sample(cast, len(cast)) + others, strict=False)) if regulars else {}
        for line in thread:
            speaker, text, lead = name_key(line.nick), line.text, ""
            words = read(text, speaker, dict.fromkeys(keys), line.action)
            if words.names and words.names[0] in keys and words.first[:2] == words.names[0][:2]:
                text = re.sub(r"^[^\s:,]+[\s:,]*", "", text)
                if random.random() < naming or not text:
                    lead = random.choice(("{}: ", "{}, ", "@{} ")).format(parts.get(words.names[0], words.names[0]))
            text = re.sub(r"[^\s:,.?!]+", lambda word, parts=parts: parts.get(name_key(word[0]), word[0]), text)
            lines.append(replace(line, nick=parts.get(speaker, line.nick), text=lead + text))
    return sorted(lines, key=lambda line: line.number)


def _slowed(lines, random):
    """Stretches the pauses: most of all before a new subject, but an answer too can take hours."""
    pace, at, slowed = random.choice((1, 2, 5, 20)), 0, []
    for before, line in zip([lines[0], *lines], lines, strict=False):
        pause = (line.at - before.at + random.uniform(0, 30)) * pace * random.lognormvariate(0, 0.7)
        if random.random() < (0.35 if line.number in line.parents else 0.03):
            pause += 3600 * random.lognormvariate(0, 1.2)
        at += pause
        slowed.append(replace(line, at=at))
    return slowed


def _foreign(lines):
    """The same talk in a language that has none of the cue words."""

    def turned(text):
        return codecs.encode(text, "rot13")

    return [replace(line, nick=turned(line.nick), text=turned(line.text)) for line in lines]
