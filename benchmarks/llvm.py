"""Reading LLVM IR and visiting every instruction, beside llvmlite and llvm-as.

    python benchmarks/llvm.py [FILE.ll ...]

With no files, it compiles C++ that uses the standard library, and repeats the result to ten times the size.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = """
#include <map>
#include <regex>
#include <unordered_map>
template <class Char> int count(const std::basic_string<Char> &text, std::map<int, std::vector<Char>> &seen) {
    std::basic_regex<Char> pattern(text);
    std::unordered_map<std::basic_string<Char>, int> found;
    seen[++found[std::regex_replace(text, pattern, text)]].push_back(text[0]);
    return std::regex_match(text, pattern);
}
template int count(const std::string &, std::map<int, std::vector<char>> &);
template int count(const std::wstring &, std::map<int, std::vector<wchar_t>> &);
"""

# Each prints its CPU seconds, child processes included and imports not, and how many instructions it saw.
TIMED = """
import os, sys, time
{setup}
def now(): return time.process_time() + os.times().children_user + os.times().children_system
def visit(path):
    count = 0
    module = {read}
    for function in module.functions:
        for block in function.blocks:
            for instruction in block.instructions:
                count += 1
                instruction.opcode, instruction{type}
                for operand in instruction.operands:
                    operand{type}
    return module, count
start = now()
module, count = visit(sys.argv[1])
print(now() - start, count, flush=True)
os._exit(0)
"""
OURS = TIMED.format(setup="from spirula import llvm", read="llvm.read(path)", type=".get_type(module.types)")
LLVMLITE = TIMED.format(
    setup="from llvmlite.binding import parse_assembly, parse_bitcode",
    read="parse_assembly(open(path).read()) if path.endswith('.ll') else parse_bitcode(open(path, 'rb').read())",
    type=".type",
)


def measure(command, repeats):
    """The best CPU seconds, the peak memory in MB, and the count that the command printed."""
    results = []
    for _ in range(repeats):
        child = subprocess.Popen(command, stdout=subprocess.PIPE)
        printed = child.stdout.read().split()
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0, command
        seconds, count = (float(printed[0]), int(printed[1])) if printed else (usage.ru_utime + usage.ru_stime, 0)
        results.append((seconds, usage.ru_maxrss / 1024, count))
    return min(results)


def repeated(text, times):
    """The same module with each function defined that many times."""
    bodies = "".join(re.findall(r"(?ms)^define .*?^}\n", text)).replace(" comdat ", " ")
    return text + "".join(re.sub(r'(?m)^(define [^@]*@"?)', rf"\1copy{n}.", bodies) for n in range(times - 1))


def inputs(folder):
    for name, flags in (("O2.ll", "-O2 -S"), ("O0.ll", "-O0 -S"), ("O0-g.ll", "-O0 -g -S"), ("O2.bc", "-O2 -c")):
        command = ["clang-22", "-xc++", "-", "-emit-llvm", *flags.split(), "-o", folder / name]
        subprocess.run(command, input=SOURCE.encode(), check=True)
        yield folder / name
    (folder / "O2-tenfold.ll").write_text(repeated((folder / "O2.ll").read_text(), 10))
    yield folder / "O2-tenfold.ll"


def main():
    print("| Input | MB | Instructions | Spirula µs each | llvmlite µs each | Ratio | llvm-as µs each | Our peak MB |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for path in map(Path, sys.argv[1:] or inputs(Path(folder))):
            size = path.stat().st_size / 1e6
            ours, memory, count = measure([sys.executable, "-c", OURS, path], 3)
            theirs = measure([sys.executable, "-c", LLVMLITE, path], 1)[0]
            tool = "llvm-as-22" if path.suffix == ".ll" else "llvm-dis-22"
            native = measure([tool, path, "-o", os.devnull], 1)[0]
            each = [f"{1e6 * seconds / count:.1f}" for seconds in (ours, theirs, native)]
            row = [path.name, f"{size:.1f}", count, *each[:2], f"{theirs / ours:.1f}", each[2], f"{memory:.0f}"]
            print("| " + " | ".join(map(str, row)) + " |", flush=True)


if __name__ == "__main__":
    main()
