"""`python -m trawl`: hands the process over to the shell that lies in this package."""

import importlib.util
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    package = Path(__file__).parent
    environment = dict(os.environ)
    pyarrow = importlib.util.find_spec("pyarrow")
    if pyarrow and pyarrow.origin and not (package.parent / "pyarrow").exists():
        folders = [str(Path(pyarrow.origin).parent), environment.get("LD_LIBRARY_PATH")]
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
    # Python ignores this signal, and so would the shell: `trawl .. | head` would not end quietly.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(package / "trawl", ["trawl", *sys.argv[1:]], environment)


if __name__ == "__main__":
    main()
