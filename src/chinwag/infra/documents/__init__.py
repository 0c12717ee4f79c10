"""Reads a project's documentation from a folder, a git repository or a site, and splits it into passages.

    from chinwag.infra.documents.records import Document, Skipped
    from chinwag.infra.documents.sources import read_source

    async with aclosing(read_source(source, http, clock, known=digests_by_name)) as found:
        async for item in found:
            if isinstance(item, Skipped):
                ...  # item.name was not read, for item.reason. If item.temporary, keep what was stored of it.
            elif item.passages is None:
                ...  # item.digest is the one in `known`, so the document was not parsed again.
            else:
                ...  # Store item.name, item.digest, and each passage's title, text and link.

A stored document that a complete reading does not yield has gone from the source. If the source as a whole can't be
read, `read_source` raises a `ChinwagError`, at the start or part of the way through, and nothing should be dropped.
Names, links, reasons and errors hold no credential and no path on the server. `sources.shown` gives a source itself
without its credentials, and `sources.kind_of` tells a folder from a git URL and a site URL.

`folder`, `git` and `site` find the documents' bytes. `parser` sends those that changed to `parser_child`, a limited
child process, which runs the parsers in `formats`. `limits` has the limits.
"""
