"""`python -m subwordlab` is the `subwordlab` command."""

from subwordlab_tools.cli import main

raise SystemExit(main())
