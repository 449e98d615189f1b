"""`python -m viz` is the `gradwalk` command."""

import sys

from viz.cli import main

sys.exit(main())
