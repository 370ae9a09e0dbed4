"""How much memory the process holds, for which Python has no portable call."""

import os
import sys


def resident_bytes() -> int:
    if sys.platform == "win32":
        import ctypes

        # PROCESS_MEMORY_COUNTERS: two 32-bit numbers, and then sizes, of which the second is the working set.
        counters = (ctypes.c_size_t * 10)()
        ctypes.windll.kernel32.K32GetProcessMemoryInfo(ctypes.c_void_p(-1), counters, ctypes.sizeof(counters))
        return int(counters[8 // ctypes.sizeof(ctypes.c_size_t) + 1])
    if os.path.exists("/proc/self/statm"):
        with open("/proc/self/statm", "rb") as status:
            return int(status.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    import resource

    # Without /proc there is only the peak, which macOS counts in bytes and the BSDs in KiB.
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
