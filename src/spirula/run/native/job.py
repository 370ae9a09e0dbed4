"""The record that describes one launch to the machine code: 64-bit fields, then buffers, then push constants."""

from typing import NamedTuple

from spirula.run.plan import Plan

ENTRY = "run_tasks"

# The function that runs a range of tasks, how many there are, and how many a thread takes at a time.
# Each thread ends with an empty range.
FUNCTION, TASKS, CHUNK = 0, 1, 2
SCRATCH_BYTES = 3
# Whether the job is worth waking other threads for at once.
IS_LONG = 4
# The function that long loops call now and then. It tells them whether to stop.
POLL = 5
# Three of each: the extents of the grid of tasks, and the numbers of workgroups.
EXTENTS, GROUPS = 6, 9
# These change while the job runs, so they have cache lines of their own.
NEXT_TASK = 24
IS_CANCELLED, TRAP, THREAD_STATE = 32, 33, 34
# Each buffer has an address, a size, and a size for stores, which is 0 if it is not to be written.
# Buffer 0 is where null points, and buffer 1 is the push constants.
BUFFERS = 48
BUFFER_FIELDS = 3
FIRST_BOUND_BUFFER = 2

IS_INTERRUPTED, IS_OUT_OF_MEMORY = 1, 2
# A trap is recorded as the invocation's index, and then this many bits of code.
TRAP_CODE_BITS = 24
NO_TRAP = (1 << 64) - 1
# A buffer address is a buffer's number, and then this many bits of offset.
ADDRESS_BITS = 48
CACHE_LINE = 64
# The largest buffer that a thread counts into a copy of.
TALLY_BYTES = 1 << 14


class Variant(NamedTuple):
    """What the code may assume of a launch. The defaults suit most, and the others are compiled when one needs them."""

    # Whether a buffer needs 64-bit offsets.
    is_wide: bool = False
    # Whether the launch is tall enough for lanes along y.
    may_turn: bool = True
    # Whether the buffers that are only added to are small, and overlap no others.
    may_tally: bool = True


def push_start(plan: Plan) -> int:
    return 8 * (BUFFERS + BUFFER_FIELDS * buffer_count(plan))


def buffer_count(plan: Plan) -> int:
    """Each eight bytes of the push constants may hold the address of one more."""
    return FIRST_BOUND_BUFFER + sum(slot.count for slot in plan.slots) + plan.push_bytes // 8
