"""Bitcode to text, by llvmlite in a child process: LLVM ends the process that gives it some damaged files.

Run as a script, this file is that child. A request is a line with the length, then the bitcode. The answer is whatever
LLVM prints, a line with the child's mark and the length, then the text. On any failure the child ends.
"""

import atexit
import faulthandler
import os
import re
import subprocess
import sys
from collections import deque
from contextlib import suppress

# Starting a child takes longer than writing this much text, so it is kept for the next file. More leaves it swollen.
_SMALL_TEXT = 4 << 20
_SIX_BIT_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
_NEWER = "this bitcode is from LLVM"


class _Decoder:
    def __init__(self) -> None:
        # No message that quotes the input can hold this.
        self.mark = os.urandom(16).hex().encode()
        # -P keeps this folder, which has a types.py, off the child's path.
        command = [sys.executable, "-P", __file__, self.mark.decode()]
        self.child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.messages: deque[str] = deque(maxlen=20)

    def text_of(self, data: bytes) -> bytes | None:
        """Afterwards the child is idle, or has ended."""
        text = None
        try:
            text = self._ask(data)
        finally:
            if text is not None and len(text) <= _SMALL_TEXT:
                _idle.append(self)
            else:
                self.stop()
        return text

    def _ask(self, data: bytes) -> bytes | None:
        assert self.child.stdin and self.child.stdout
        with suppress(OSError):
            self.child.stdin.write(b"%d\n%b" % (len(data), data))
            self.child.stdin.flush()
        for line in self.child.stdout:
            if line.startswith(self.mark):
                length = int(line.removeprefix(self.mark))
                text = self.child.stdout.read(length)
                return text if len(text) == length else None
            if line.strip():
                self.messages.append(line.strip().decode("utf-8", "replace"))
        return None

    def stop(self) -> None:
        # Leaving the block closes the pipes and waits.
        with suppress(OSError), self.child:
            self.child.kill()


# Each thread takes one for itself.
_idle: list[_Decoder] = []


@atexit.register
def _stop_idle() -> None:
    while _idle:
        _idle.pop().stop()


if sys.platform != "win32":
    # They are no children of a forked process, so there this only closes its copies of the pipes.
    os.register_at_fork(after_in_child=_stop_idle)


def bitcode_to_text(data: bytes) -> bytes:
    from spirula.errors import Error

    # Only a new child can show that the file is at fault.
    with suppress(IndexError):
        if (text := _idle.pop().text_of(data)) is not None:
            return text
    decoder = _Decoder()
    if (text := decoder.text_of(data)) is not None:
        return text
    lines = decoder.messages
    if any(line.startswith("Timeout (") for line in lines):
        raise Error(f"damaged bitcode: LLVM did not decode it in {_seconds_for(data)} seconds")
    cause = ascii(lines[-1][:200])[1:-1] if lines else "LLVM's decoder crashed"
    raise Error(cause if cause.startswith(_NEWER) else f"damaged or invalid bitcode: {cause}")


def _producer_version(data: bytes) -> int:
    """From a string such as `LLVM22.1.0` in the first block, or else 0."""
    start = 0 if data.startswith(b"BC") else int.from_bytes(data[8:12], "little")
    bits = int.from_bytes(data[start : start + 40], "little")
    # The string follows headers whose size varies. Each character takes one group of six bits, or each takes two.
    for offset in range(128, 152):
        groups = [bits >> offset + 6 * index & 63 for index in range(16)]
        wide = "".join(chr(low & 31 | high << 5) for low, high in zip(groups[::2], groups[1::2], strict=True))
        for text in ("".join(_SIX_BIT_CHARACTERS[group] for group in groups), wide):
            if match := re.match(r"LLVM([0-9]+)\.", text):
                return int(match[1])
    return 0


def _seconds_for(data: bytes) -> int:
    return 20 + len(data) // 200_000


def _limit_memory(data: bytes) -> None:
    """A damaged length can ask for any amount."""
    if sys.platform == "linux":
        import resource

        limit, ceiling = (2 << 30) + 200 * len(data), resource.getrlimit(resource.RLIMIT_AS)[1]
        if ceiling == resource.RLIM_INFINITY or limit < ceiling:
            resource.setrlimit(resource.RLIMIT_AS, (limit, ceiling))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _serve(mark: bytes) -> None:
    from llvmlite import binding

    for length in sys.stdin.buffer:
        data = sys.stdin.buffer.read(int(length))
        producer, reader = _producer_version(data), binding.llvm_version_info[0]
        if producer > reader:
            # LLVM has no such check, and may crash on what it does not know.
            sys.exit(
                f"{_NEWER} {producer}, which is newer than llvmlite's LLVM {reader}; "
                "upgrade llvmlite, or give the text that llvm-dis or -S writes"
            )
        _limit_memory(data)
        faulthandler.dump_traceback_later(_seconds_for(data), exit=True)
        try:
            # In a shared context, LLVM would rename the structs that an earlier file had too.
            with binding.create_context() as context, binding.parse_bitcode(data, context) as module:
                text = str(module).encode()
                faulthandler.cancel_dump_traceback_later()
                sys.stdout.buffer.writelines([b"\n%b%d\n" % (mark, len(text)), text])
                sys.stdout.buffer.flush()
        except RuntimeError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    _serve(sys.argv[1].encode())
