"""The pieces of Markdown that the pages share."""

import json
from collections.abc import Iterable, Sequence


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(' '.join(cell.split()).replace('|', '&#124;') for cell in cells)} |"

    return "\n".join([line(head), "|---" * len(head) + "|", *map(line, rows)])


def code(values: Iterable[object]) -> str:
    texts = (it if isinstance(it, str) else json.dumps(it, ensure_ascii=False) for it in values)
    return ", ".join(f"`{text}`" for text in texts)


def sentences(*texts: str) -> str:
    """One after the other, with no full stop at the end, as in a table's cell."""
    return ". ".join(text.strip().removesuffix(".") for text in texts if text)


def limits(low: float | None, high: float | None) -> str:
    if low is None:
        return "" if high is None else f"up to {high:,.12g}"
    return f"{low:,.12g} or more" if high is None else f"{low:,.12g} to {high:,.12g}"
