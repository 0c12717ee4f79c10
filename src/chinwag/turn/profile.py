from dataclasses import dataclass

from chinwag.core.setting import Setting
from chinwag.models.workloads import Workload


@dataclass(frozen=True)
class Profile:
    """What makes one kind of turn differ from another."""

    # Its name in the log.
    route: str
    workload: Workload
    personality: Setting[str]
    max_tokens: int = 4096
