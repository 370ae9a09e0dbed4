"""Random well-typed programs that pass functions and IO actions around, which is what the optimizer rewrites.

They print as they go and sometimes fail, so a change in the order of evaluation shows.
"""

import random

HEADER = r"""let io @ { ? } = import! std.io
let { wrap, (<*) } = import! std.applicative
let { rem } = import! std.int
let mix a b : Int -> Int -> Int = rem (a * 31 + b) 1009
let check n : Int -> Int = if rem n 97 == 0 then error (show n) else n
let twice f x : (a -> a) -> a -> a = f (f x)
let times n f x : Int -> (a -> a) -> a -> a = if n == 0 then x else times (n - 1) f (f x)
let sum n f : Int -> (Int -> Int) -> Int = if n == 0 then 0 else mix (f n) (sum (n - 1) f)
let each n f : Int -> (Int -> IO Int) -> IO Int = if n == 0 then wrap 0 else flat_map (\_ -> each (n - 1) f) (f n)
let tell n : Int -> IO Int = flat_map (\_ -> wrap n) (io.println (show n))
let attempt f : (() -> IO Int) -> IO Int = io.catch (flat_map f (wrap ())) (\text -> tell 0 <* io.println text)
"""
INT, FUNCTION, ACTION, STEP, PAIR = "Int", "(Int -> Int)", "(IO Int)", "(Int -> IO Int)", "(Int, Int -> Int)"
# A capital letter is a part of that type. `x` is a new Int, in scope in the parts that follow it.
PARTS = {"I": INT, "F": FUNCTION, "A": ACTION, "S": STEP, "P": PAIR}
FORMS = {
    INT: ["mix I I", "check I", "F I", "sum 3 F", "times 2 F I", "P ._0"],
    FUNCTION: ["\\ x -> I", "mix I", "twice F", "times 2 F", "times 2 twice F", "P ._1"],
    ACTION: ["wrap I", "tell I", "S I", "flat_map S A", "each 2 S", "io.catch A (\\_ -> A )"],
    STEP: ["\\ x -> A"],
    PAIR: ["I , F"],
}
LEAVES = {FUNCTION: "check", ACTION: "(tell 1)", STEP: "tell", PAIR: "(2, check)"}


class Writer:
    def __init__(self, seed):
        self.choose = random.Random(seed)
        self.count = 0

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def expression(self, type, scope, depth):
        choice = self.choose.random()
        known = [text for text, its_type in scope if its_type == type]
        if depth <= 0 or (known and choice < 0.15):
            return self.choose.choice([*known[-3:], LEAVES.get(type) or str(self.choose.randrange(1, 50))])
        if choice < 0.3:
            name, its_type = self.name(), self.choose.choice(list(FORMS))
            value = self.expression(its_type, scope, depth - 1)
            body = self.expression(type, [*scope, (name, its_type)], depth - 1)
            return f"(let {name} : {its_type} = {value} in {body})"
        if choice < 0.4:
            test, then, otherwise = (self.expression(one, scope, depth - 2) for one in (INT, type, type))
            return f"(if rem {test} 2 == 0 then {then} else {otherwise})"
        return self.recursion(type, scope, depth) if choice < 0.55 else self.form(type, scope, depth)

    def recursion(self, type, scope, depth):
        name, count, given, its_type = self.name(), self.name(), self.name(), self.choose.choice([FUNCTION, STEP])
        inside = [*scope, (count, INT), (given, its_type)]
        last = self.expression(type, inside, depth - 2)
        step = self.expression(type, [*inside, *[(f"({name} ({count} - 1) {given})", type)] * 2], depth - 1)
        first = self.expression(its_type, scope, depth - 2)
        head = f"{name} {count} {given} : Int -> {its_type} -> {type}"
        return f"(let {head} = (if {count} == 0 then {last} else {step}) in {name} 2 {first})"

    def group(self):
        """Three functions that call each other, and a call of each."""
        members = [(self.name(), self.choose.choice([INT, FUNCTION, ACTION])) for _ in range(3)]
        inside = [("n", INT), *[(f"({name} (n - 1))", type) for name, type in members]]
        lines = [
            f"let {name} n : Int -> {type} = if n == 0 then {self.expression(type, [], 1)} else "
            + self.expression(type, inside, 2)
            for name, type in members
        ]
        return "\n".join(["rec", *lines, "in", ""]), [(f"({name} 3)", type) for name, type in members]

    def form(self, type, scope, depth):
        words = []
        for word in self.choose.choice(FORMS[type]).split():
            if word == "x":
                word = self.name()
                scope = [*scope, (word, INT)]
            words.append(self.expression(PARTS[word], scope, depth - 1) if word in PARTS else word)
        return f"({' '.join(words).replace(' ._', '._')})"


def program(seed):
    writer = Writer(seed)
    group, calls = writer.group()
    actions = [writer.expression(ACTION, calls, 6) for _ in range(3)]
    return HEADER + group + "".join(f"attempt (\\_ -> {action})\n" for action in actions)
