"""Tables for the terminal."""

from collections.abc import Sequence


def table_lines(rows: Sequence[Sequence[str]], figures_right: bool = False) -> list[str]:
    """The rows in aligned columns, each cell exactly as given. Columns after the first may be aligned right."""
    from tabulate import tabulate

    sides = ["left", *["right" if figures_right else "left"] * (len(rows[0]) - 1)]
    return tabulate(
        rows, tablefmt="plain", colalign=sides, disable_numparse=True, preserve_whitespace=True
    ).splitlines()
