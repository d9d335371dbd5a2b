"""`python -m analyses.cli` is `monoflow`."""

from analyses.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
