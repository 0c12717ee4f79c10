"""The script that the calculator's child process runs.

It loads this folder as a top-level package. Under its full name, Python would first import `chinwag.features`, and
with it the whole bot, for every expression.
"""

import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    folder = Path(__file__).parent
    sys.path.insert(0, str(folder.parent))
    import_module(f"{folder.name}.child").main()
