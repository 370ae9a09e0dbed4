"""Random C programs full of casts, unions and pointer walks, and their results on the host and on a device.

They have no undefined behaviour once clang is told that pointers of any types may alias: every object has one size
and alignment, every offset is reduced to fit, and all arithmetic is unsigned.
"""

import ctypes
import random
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import spirula
from spirula.driver.compilers import find_clang
from tests.corpus import validation_errors

INVOCATIONS, OBJECT_BYTES = 4, 64
PRELUDE = """
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#ifdef HOST
static size_t current;
#define get_global_id(axis) current
#define WORKGROUP static
#else
#include <spirula.h>
#endif
typedef uint8_t u8; typedef uint16_t u16; typedef uint32_t u32; typedef uint64_t u64;
typedef int8_t s8; typedef int16_t s16; typedef unsigned __int128 u128;
typedef u16 __attribute__((aligned(1))) loose16;
typedef u32 __attribute__((aligned(1))) loose32;
typedef u64 __attribute__((aligned(1))) loose64;
typedef u32 __attribute__((vector_size(16))) lanes32;
typedef u8 __attribute__((vector_size(8))) lanes8;
typedef struct { u8 a, b; u16 c; u32 d; u64 e; } Record;
typedef struct __attribute__((packed)) { u8 a; u32 b; u16 c; u64 d; u8 e; } Packed;
typedef struct { u32 a : 3, b : 13, c : 16; u32 d : 24, e : 8; u64 f : 40, g : 24; } Fields;
typedef union __attribute__((aligned(16))) {
    u8 bytes[64]; u16 shorts[32]; u32 words[16]; u64 longs[8]; float floats[16]; double doubles[8];
    Record records[4]; Packed packed[4]; Fields fields[4]; lanes32 vectors[4]; u16 grid[4][8];
} Block;
typedef struct Link { struct Link *next; u8 *data; u32 weight; } Link;
typedef struct { u8 *start, *end; } Span;
#define OUTLINE static __attribute__((noinline, unused))
OUTLINE u8 *either(u8 *a, u8 *b, u64 which) { return which & 1 ? a : b; }
OUTLINE void swap(u8 **a, u8 **b) { u8 *kept = *a; *a = *b; *b = kept; }
OUTLINE Span span_of(u8 *base, u64 from) { Span s = {base + from % 32, base + 32 + from / 32 % 33}; return s; }
OUTLINE u64 sum(Span s) { u64 t = 0; while (s.start != s.end) t = t * 31 + *s.start++; return t; }
OUTLINE Record bumped(Record r, u64 by) { r.a += by; r.d ^= by >> 3; ((u16 *)&r.e)[by % 4] += 7; return r; }
OUTLINE u64 chase(const Link *l) { u64 t = 0; for (; l; l = l->next) t = t * 5 + l->data[l->weight % 64]; return t; }
"""
SCALARS = {"u8": 1, "u16": 2, "u32": 4, "u64": 8, "s8": 1, "s16": 2}
MEMBERS = ["records.a", "records.c", "records.d", "records.e", "packed.b", "packed.c", "packed.d", "packed.e"]
MEMBERS += ["fields.a", "fields.b", "fields.d", "fields.f", "fields.g"]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.labels = 0
        # Programs with few objects and types exercise the typed layouts, and the others the arrays of words.
        self.objects = self.some(["first.bytes", "second.bytes", "(u8 *)plain", "mine", "shared[id].bytes"])
        self.scalars = self.some(list(SCALARS))
        self.is_wild = self.random.random() < 0.75

    def some(self, items):
        return self.random.sample(items, self.random.randint(1, len(items)))

    def pick(self, *choices):
        return self.random.choice(choices)

    def base(self, is_read=False):
        """A pointer to the start of an object."""
        constants = ["(u8 *)table", "(u8 *)input"] * is_read
        return f"({self.pick(*self.objects, *constants, *['p', 'q', 'slots[h % 3]'] * self.is_wild)})"

    def index(self, count):
        variable = self.pick("h", "v0", "v1", "v2", "id")
        return self.pick(str(self.random.randrange(count)), f"({variable} >> {self.random.randrange(9)}) % {count}")

    def place(self, is_read=False):
        base, type = self.base(is_read), self.pick(*self.scalars)
        count, size = OBJECT_BYTES // SCALARS[type], self.pick(2, 4, 8)
        array, member = self.pick(*MEMBERS).split(".")
        tame = [
            f"(({type} *){base})[{self.index(count)}]",
            f"(({type} *)({base} + 64))[-1 - (int)({self.index(count)})]",
            f"*(({type} *)({base} + 32) + ((int)({self.index(count)}) - {count // 2}))",
        ]
        wild = [
            f"*(loose{8 * size} *)({base} + {self.index(65 - size)})",
            f"((Block *){base})->{array}[{self.index(4)}].{member}",
            f"((Block *){base})->grid[{self.index(4)}][{self.index(8)}]",
            f"((Block *){base})->vectors[{self.index(4)}][{self.index(4)}]",
            f"*({type} *)(((uintptr_t){base} + {self.index(64)}) & ~(uintptr_t){SCALARS[type] - 1})",
        ]
        return self.pick(*tame, *wild * self.is_wild)

    def value(self, depth=2):
        if not depth:
            return self.pick(
                "h", "v0", "v1", "v2", f"{self.random.getrandbits(40)}ul", *[f"(u64){self.place(True)}"] * 4
            )
        left, right = self.value(depth - 1), self.value(self.random.randrange(depth))
        return self.pick(
            *[f"({left} {operator} {right})" for operator in "+-*^|"],
            f"({left} >> {right} % 64)",
            f"({left} < {right} ? {self.value(0)} : {self.value(0)})",
            f"(u64)({self.pick(*SCALARS)}){left}",
            f"(u64)((u128){left} * {right} >> {self.random.randrange(100)})",
            f"({left} % ((u32){right} | 1))",
            self.pick(f"(u64)__builtin_bswap32({left})", f"(u64)__builtin_popcountl({left})"),
        )

    def walk(self):
        type, base, other = self.pick(*self.scalars), self.base(), self.base(True)
        count, stride = OBJECT_BYTES // SCALARS[type], self.pick(1, 1, 2, 4)
        body = self.pick(
            f"h = h * 33 + *w; *w ^= {self.value(0)};", "*w += h++;", f"if ((*w & 15) == {stride}) break; h += *w;"
        )
        return self.pick(
            f"for ({type} *w = ({type} *){base}, *e = w + {count}; w {self.pick('<', '!=')} e; w += {stride})"
            f" {{ {body} }}",
            f"{{ {type} *b = ({type} *){base}, *w = b + {self.index(count)}; while (w > b) {{ w--;"
            f" {body} }} h += w - b; }}",
            f"{{ {type} *w = ({type} *){base}, *r = ({type} *){other}; for (int n = {self.index(count)}; n--;)"
            f" *w++ = *r++; }}",
            f"{{ {type} *w = ({type} *){base}, *r = ({type} *){self.base()};"
            f" for (int n = {self.index(count)}; n--;) {{ {type} *t = w + 1; h = h * 3 + (*w)++; w = r; r = t; }} }}",
        )

    def wild_statement(self):
        target, source, slot = self.base(), self.base(True), self.index(4)
        unit = self.pick(1, 1, 4, 8)
        start, end, length = (f"{self.index(32 // unit)} * {unit}" for _ in range(3))
        return self.pick(
            f"{self.pick('p', 'q', f'slots[{self.index(3)}]')} = {self.value(0)} & 2 ? {target} : {self.base()};",
            f"q = either({target}, {self.base()}, {self.value(0)});",
            f"swap(&p, {self.pick('&q', f'slots + {self.index(3)}')});",
            f"h += ({target} == {source}) + 2 * ({self.base()} + 8 != p + {self.index(3)} * 8);",
            f"memmove({target} + {start}, {source} + {end}, {length});",
            f"memset({target} + {start}, {self.value(0)}, {length});",
            f"{{ u8 t[32]; size_t n = {length}; memcpy(t, {source} + {end}, n); memcpy({target} + {start}, t, n); }}",
            f"h += memcmp({target}, {source} + {end}, {length}) > 0;",
            f"h ^= sum(span_of({source}, {self.value(0)}));",
            f"{{ Record r = bumped(((Record *){source})[{self.index(4)}], h); ((Record *){target})[{slot}] = r; }}",
            f"((Packed *){target})[{slot}] = ((Packed *){source})[{self.index(4)}];",
            f"*(Block *){target} = *(Block *){source};",
            f"{{ Link c = {{0, {target}, h}}, b = {{&c, {source}, v0}}, a = {{v1 & 1 ? &b : &c, p, 9}};"
            f" h += chase(&a); }}",
            f"{{ Span s = {{{target}, q}}, t; memcpy(&t, &s, sizeof s);"
            f" h += (h & 1 ? t.start : t.end)[{self.index(64)}]; }}",
            f"{{ union {{ u8 *at; uintptr_t number; }} u = {{{target}}}; u.number += {self.index(64)}; *u.at += 3; }}",
            f"((lanes32 *){target})[{slot}] += ((lanes32 *){source})[{self.index(4)}] * (u32){self.value(0)};",
            f"((lanes8 *){target})[{self.index(8)}] ^= (lanes8){self.value(0)} + 3;",
            f"((Block *){target})->{self.pick('floats', 'doubles')}[{self.index(8)}] = (s16){self.value(0)} * 0.25f;",
            f"{{ union {{ float f; u32 u; u8 b[4]; }} u = {{(u16)h + 1}}; u.b[{self.index(3)}] ^= v0;"
            f" h += (u32)(u.f * 4); }}",
        )

    def block(self, depth):
        return " ".join(self.statement(depth) for _ in range(self.random.randint(1, 3)))

    def statement(self, depth):
        chance, condition = self.random.random(), f"{self.value(0)} & {self.pick(1, 4, 6)}"
        if chance < 0.2 and depth:
            self.labels += 1
            name, one, two = f"n{self.labels}", self.block(depth - 1), self.block(depth - 1)
            return self.pick(
                f"if ({condition}) {{ {one} }} else {{ {two} }}",
                f"for (u32 {name} = {self.index(4)}; {name}--;) {{ {one} if ({condition}) continue; {two} }}",
                f"switch ({self.index(5)}) {{ case 0: {{ {one} }} case 3: {{ {two} }} break; case 1: h++;"
                f" default: v1--; }}",
                f"{{ int {name} = 3; if ({condition}) goto in{name};"
                f" do {{ {one} in{name}: {{ {two} }} }} while (--{name}); }}",
            )
        if chance < 0.35:
            return self.walk()
        if chance < 0.7 and self.is_wild:
            return self.wild_statement()
        # The value comes first, so that the order of evaluation is not left open.
        target = self.pick(self.place(), self.place(), self.pick("h", "v0", "v1", "v2"))
        return f"{{ u64 t = {self.value()}; {target} {self.pick('=', '^=', '+=')} t; }}"

    def program(self):
        table = ", ".join(str(self.random.getrandbits(16)) for _ in range(32))
        type = self.pick(*self.scalars)
        count = OBJECT_BYTES // SCALARS[type]
        own = [one for one in self.objects if one != "mine"]
        each = f"for (int k = 0; k < {count}; k++)"
        lines = [
            PRELUDE,
            f"static const u16 table[32] __attribute__((aligned(16))) = {{{table}}};",
            f"WORKGROUP Block shared[{INVOCATIONS}];",
            "void program(const Block *input, Block *blocks, u64 *results, u64 seed) {",
            "u64 id = get_global_id(0), h = seed * (id + 1), v0 = seed >> 7, v1 = id * 77, v2 = ~seed;",
            "Block first, second; u32 plain[16] __attribute__((aligned(16))); u8 *mine = blocks[id].bytes;",
            *[f"{each} (({type} *){one})[k] = (h = h * 6364136223846793005 + 1) >> 9;" for one in own],
            "u8 *p = {}, *q = {}, *slots[3] = {{{}, {}, {}}};".format(*[self.pick(*self.objects) for _ in range(5)]),
            *[self.statement(2) for _ in range(self.random.randint(6, 14))],
            *[f"{each} h = h * 1099511628211 + (({type} *){one})[k];" for one in own],
            "results[id] = h ^ v0 * 3 ^ v1 * 5 ^ v2 * 7;",
            "}",
            "#ifdef HOST",
            "void host(void *a, void *b, void *c, u64 seed) {",
            f"for (current = 0; current < {INVOCATIONS}; current++) program(a, b, c, seed);",
            "}",
            "#endif",
        ]
        return "\n".join(lines) + "\n"


def _arguments(seed):
    # NumPy's allocations have the 16-byte alignment that a Block needs.
    generator = np.random.default_rng(seed)
    arrays = [generator.integers(0, 256, OBJECT_BYTES * count, np.uint8) for count in (1, INVOCATIONS)]
    return [*arrays, np.zeros(INVOCATIONS, np.uint64)], int(generator.integers(1 << 63))


def _on_host(path, seed):
    library = path.with_suffix(".so")
    flags = "-O0 -DHOST -w -fno-strict-aliasing -shared -fPIC".split()
    subprocess.run([find_clang(), *flags, path, "-o", library], check=True)
    arrays, number = _arguments(seed)
    ctypes.CDLL(str(library)).host(*[ctypes.c_void_p(array.ctypes.data) for array in arrays], ctypes.c_uint64(number))
    return arrays


def disagreements(seed, levels=("-O0", "-O2"), devices=("vulkan",)):
    found = []
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"program{seed}.c")).write_text(Writer(seed).program())
        expected = _on_host(path, seed)
        for level in levels:
            kernel = spirula.kernel(path, "program", [level])
            if problem := validation_errors(kernel.source.module, "vulkan1.2"):
                found.append(f"{level}: {problem}")
                continue
            for device in devices:
                arrays, number = _arguments(seed)
                kernel(*arrays, number, size=INVOCATIONS, device=device)
                if not all(map(np.array_equal, arrays, expected)):
                    found.append(f"{level} on {device} differs from the host")
    return found
