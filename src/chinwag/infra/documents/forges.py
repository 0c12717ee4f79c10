"""The addresses of repositories, and of files in them, on GitHub, GitLab and Codeberg."""

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

from chinwag.infra.documents.credentials import without_credentials

# What comes between a repository's address and the branch, in a link to a file.
_FILE_PATHS = {"github.com": "blob", "gitlab.com": "-/blob", "codeberg.org": "src/branch"}
_ADDRESS = re.compile(
    r"""(?: (?:https?|ssh|git)://(?:www\.)? | [\w.-]+@ )
    (?P<host> github\.com | codeberg\.org | (?P<has_subgroups> gitlab\.com ) ) [:/]
    (?P<repository> [\w.-]+ (?(has_subgroups) (?:/\w[\w.-]*?)+? | /[\w.-]+? ) ) (?:\.git)?
    (?: /(?:tree|-/tree|src/branch)/ (?P<branch>[^/]+) (?:/(?P<folder>.*?))? )? /?""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class ForgeAddress:
    """A repository on a known forge. `branch` and `folder` are empty unless the address is that of a folder's page."""

    host: str
    repository: str
    branch: str
    folder: str

    @property
    def clone_url(self) -> str:
        """Return the repository's HTTPS URL."""
        return f"https://{self.host}/{self.repository}.git"

    def link(self, branch: str, name: str) -> str:
        """Return the link to the page of a file, given its name within the source."""
        path = "/".join(part for part in (branch, self.folder, name) if part)
        return f"https://{self.host}/{self.repository}/{_FILE_PATHS[self.host]}/{quote(path)}"


def on_forge(source: str) -> ForgeAddress | None:
    """Return what a source names on a known forge, or None if it is not a repository or a folder there."""
    found = _ADDRESS.fullmatch(without_credentials(source).partition("#")[0])
    if found is None:
        return None
    branch, folder = unquote(found["branch"] or ""), unquote(found["folder"] or "")
    return ForgeAddress(found["host"].lower(), found["repository"], branch, folder)
