"""`python -m earlyvision` is the `earlyvision` command."""

import sys

from .cli import main

sys.exit(main())
