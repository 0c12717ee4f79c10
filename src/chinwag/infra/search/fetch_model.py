"""Prints the paths of a hub repository's files, which are downloaded unless they are in the hub's cache.

It runs as a process of its own, since nothing else can stop a download.
"""

import sys

from huggingface_hub import hf_hub_download, try_to_load_from_cache

if __name__ == "__main__":
    repository, *names = sys.argv[1:]
    for name in names:
        cached = try_to_load_from_cache(repository, name)
        try:
            print(cached if isinstance(cached, str) else hf_hub_download(repository, name))
        except Exception as error:
            sys.exit(type(error).__name__)
