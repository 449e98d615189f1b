"""A benchmark's command line: which rows to run, and whether in their quick form."""

import argparse


def chosen(rows):
    """Of the named rows, those asked for (all, if none is), and whether to be quick."""
    parser = argparse.ArgumentParser()
    parser.add_argument("rows", nargs="*", help=f"any of: {', '.join(rows)}")
    parser.add_argument("--quick", action="store_true", help="fewer steps and rounds")
    asked = parser.parse_args()
    if unknown := set(asked.rows) - set(rows):
        parser.error(f"there is no row {unknown.pop()}; the rows are {', '.join(rows)}")
    return {name: rows[name] for name in asked.rows or rows}, asked.quick
