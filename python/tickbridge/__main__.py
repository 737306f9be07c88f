"""`python -m tickbridge` is the same as `tickbridge`."""

import sys

from tickbridge.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
