"""Finds the files that built-in plugins keep beside their code, without importing them."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def built_in_files(pattern: str) -> list[Path]:
    """Those of the core first, then of the grouped built-ins, then of the drivers."""
    depths = (
        _PACKAGE.glob(f"*/{pattern}"),
        _PACKAGE.glob(f"*/*/{pattern}"),
        _PACKAGE.parent.glob(f"device_drivers/*/{pattern}"),
    )
    return [file for files in depths for file in sorted(files, key=lambda it: it.parts[-2:])]
