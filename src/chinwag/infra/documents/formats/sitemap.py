"""Reads a sitemap, or an index of sitemaps."""

import gzip

from lxml import etree


def locations(body: bytes) -> tuple[list[str], list[str]]:
    """Return the pages and the further sitemaps that a sitemap lists. Anything else lists none."""
    if body.startswith(b"\x1f\x8b"):
        body = gzip.decompress(body)
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
    root = etree.fromstring(body.strip() or b"<empty/>", parser)
    if root is None:
        return [], []
    pages, sitemaps = (root.iterfind(f"{{*}}{kind}/{{*}}loc") for kind in ("url", "sitemap"))
    return [page.text or "" for page in pages], [sitemap.text or "" for sitemap in sitemaps]
