"""What a sweep may do, and the settings that hold for a whole run."""

from __future__ import annotations

from spirula.hints import Callable, Final, final
from spirula.ir.module import Module

# The abilities of a sweep. A named pass picks some of them.
FOLD: Final = 1 << 0  # Evaluate operations on constants.
ALGEBRA: Final = 1 << 1  # The rules, known bits and ranges, and taking composites apart.
NUMBER: Final = 1 << 2  # Reuse an equal value that is visible.
NUMBER_NEARBY: Final = 1 << 3  # The same, within one block only.
HOIST: Final = 1 << 4  # Move an equal value that is not visible to where it is.
HOIST_INVARIANTS: Final = 1 << 5
BRANCHES: Final = 1 << 6  # Drop the side that a known condition does not take.
RESHAPE: Final = 1 << 7  # Flatten and merge constructs.
IF_CONVERT: Final = 1 << 8
PROMOTE: Final = 1 << 9  # Local variables become values.
PROMOTE_STORED_ONCE: Final = 1 << 10
SPLIT: Final = 1 << 11  # Local structs and arrays become one variable for each part.
WHOLE_ACCESS: Final = 1 << 12  # Constant access chains into locals become extracts and inserts.
FORWARD_LOCAL: Final = 1 << 13  # Loads of private memory take the value of an earlier load or store.
FORWARD_SHARED: Final = 1 << 14  # The same for all other memory.
COMBINE_CHAINS: Final = 1 << 15
UNROLL_HINTED: Final = 1 << 16
UNROLL_SMALL: Final = 1 << 17  # Any counted loop, within the growth budget.
UNROLL_SHRINKING: Final = 1 << 18
SHIFTS: Final = 1 << 19  # Multiplications by powers of two become shifts.
REGROUP: Final = 1 << 20  # Rules that pay only if an operand dies; they need a function without dead code.
SELECT_RESULTS: Final = 1 << 21  # The results of an `If` that stays become selects, if their values are at hand.

# What float rules may assume. The first is exact unless the module flushes denormals or rounds another way.
PLAIN_FLOATS: Final = 1 << 22
NO_NANS: Final = 1 << 23
NO_INFINITIES: Final = 1 << 24
NO_SIGNED_ZEROS: Final = 1 << 25
RECIPROCALS: Final = 1 << 26
REASSOCIATE: Final = 1 << 27
APPROXIMATE: Final = 1 << 28  # Fold operations whose last bits differ between devices.
FAST_MATH: Final = NO_NANS | NO_INFINITIES | NO_SIGNED_ZEROS | RECIPROCALS | REASSOCIATE | APPROXIMATE

SIMPLIFY: Final = FOLD | ALGEBRA | NUMBER | BRANCHES | RESHAPE | IF_CONVERT | COMBINE_CHAINS
MEMORY: Final = PROMOTE | SPLIT | FORWARD_LOCAL | FORWARD_SHARED


@final
class Options:
    def __init__(self) -> None:
        self.fast_math = False
        self.preserve_bindings = False
        self.preserve_interface = False
        self.preserve_spec_constants = False
        # The most nodes that peeling one loop may add.
        self.peeling_limit = 1000
        # Is shown the module between the stages of a recipe.
        self.observer: Callable[[str, Module], None] | None = None
