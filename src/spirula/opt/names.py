"""`spirula.Passes`: the passes by name. Each member is its flag, so it goes wherever a flag does."""

from enum import StrEnum

from spirula.opt.table import PASSES

Passes = StrEnum("Passes", {row.name: row.flag for row in PASSES if row.name}, module=__name__)  # type: ignore[misc]
