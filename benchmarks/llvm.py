"""Reading LLVM IR and visiting every instruction, beside llvmlite and llvm-as.

    python benchmarks/llvm.py [FILE.ll ...]

With no files, it compiles C++ and Rust that use their standard libraries, and repeats one result to ten times the size.
Each figure is the best of three processes (one at ten times the size), without imports. Text is timed in CPU time, and
bitcode by the clock, which counts our child process. For bitcode, llvm-dis stands in for llvm-as.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

CPP = """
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
RUST = """
use std::collections::{BTreeMap, BinaryHeap, HashMap};
fn count<T: Ord + Clone + std::hash::Hash + std::fmt::Debug>(mut items: Vec<T>) -> String {
    items.sort();
    let mut places: BTreeMap<T, usize> = items.iter().cloned().zip(0..).collect();
    places.retain(|_, place| *place % 3 != 0);
    let groups: HashMap<T, BinaryHeap<T>> = items.chunks(4).map(|it| (it[0].clone(), it.to_vec().into())).collect();
    format!("{places:?} {groups:?}")
}
type Mixed = Result<(u32, Option<char>), Box<str>>;
pub fn all(a: Vec<u8>, b: Vec<String>, c: Vec<Mixed>, d: Vec<Vec<i64>>, e: Vec<[u16; 3]>) -> String {
    count(a) + &count(b) + &count(c) + &count(d) + &count(e)
}
"""
CLANG = "clang-22 -xc++ - -emit-llvm"
RUSTC = "rustc - --crate-type=lib --edition=2021 -Ccodegen-units=1 --emit=llvm-ir"
BUILDS = {
    "cpp-O0.ll": (CPP, f"{CLANG} -S -O0"),
    "cpp-O0-g.ll": (CPP, f"{CLANG} -S -O0 -g"),
    "cpp-O2.ll": (CPP, f"{CLANG} -S -O2"),
    "cpp-O2-g.ll": (CPP, f"{CLANG} -S -O2 -g"),
    "rust-O3.ll": (RUST, f"{RUSTC} -O"),
    "rust-O3-g.ll": (RUST, f"{RUSTC} -O -g"),
    "cpp-O0-g.bc": (CPP, f"{CLANG} -c -O0 -g"),
}

# Each prints its seconds, and how many instructions it saw.
TIMED = """
import os, sys, time
{setup}
now = time.process_time if sys.argv[1].endswith(".ll") else time.perf_counter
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
    """The best seconds, the peak memory in MB, and the count that the command printed."""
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
    for name, (source, command) in BUILDS.items():
        subprocess.run([*command.split(), "-o", folder / name], input=source.encode(), check=True)
        yield folder / name
    tenfold = folder / "cpp-O2-tenfold.ll"
    tenfold.write_text(repeated((folder / "cpp-O2.ll").read_text(), 10))
    subprocess.run(["llvm-as-22", tenfold], check=True)
    yield from (tenfold, tenfold.with_suffix(".bc"))


def main():
    print("| Input | MB | Instructions | Spirula µs each | llvmlite µs each | Ratio | llvm-as µs each | Our peak MB |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for path in map(Path, sys.argv[1:] or inputs(Path(folder))):
            size = path.stat().st_size / 1e6
            repeats = 1 if "tenfold" in path.name else 3
            ours, memory, count = measure([sys.executable, "-c", OURS, path], repeats)
            theirs = measure([sys.executable, "-c", LLVMLITE, path], repeats)[0]
            tool = "llvm-as-22" if path.suffix == ".ll" else "llvm-dis-22"
            native = measure([tool, path, "-o", os.devnull], repeats)[0]
            each = [f"{1e6 * seconds / count:.1f}" for seconds in (ours, theirs, native)]
            row = [path.name, f"{size:.1f}", count, *each[:2], f"{theirs / ours:.1f}", each[2], f"{memory:.0f}"]
            print("| " + " | ".join(map(str, row)) + " |", flush=True)


if __name__ == "__main__":
    main()
