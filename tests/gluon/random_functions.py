"""Seeded random numeric functions of type `Int -> Int -> Float -> { whole : Int, real : Float }`."""

import random

PREAMBLE = """
let int = import! std.int
let float = import! std.float
let byte @ { ? } = import! std.byte
let array = import! std.array
let { min, max } = import! std.cmp
let { map } = import! std.functor
let { foldl } = import! std.foldable
let { unwrap_or } = import! std.option
type Shape = | Dot | Line Int | Box Int Float
let table = array.append [3, -1, 4, 1] [5, 9, -2, 6]
let twice f x = f (f x)
let square x : [Num a] -> a -> a = x * x
let repeat step count start : (Int -> a -> a) -> Int -> a -> a =
    let from at state = if at >= count then state else from (at + 1) (step at state)
    from 0 start
let size shape : Shape -> Int =
    match shape with
    | Dot -> 0
    | Line n -> n
    | Box 0 _ -> error "flat box"
    | Box n x -> n + int.from_float x
"""
INTEGERS = [0, 1, -1, 2, 3, 7, -13, 64, 255, 1000, 1 << 31, -(1 << 40), (1 << 63) - 1, -(1 << 63)]
FLOATS = [0.0, -0.0, 1.0, -1.5, 0.1, 2.5, 1e6, -3e18, 1e300, float("inf"), float("nan")]

# `I`, `F`, `B`, `O` and `S` are holes for an Int, a Float, a Bool, an Option Int and a Shape. Holes after `i` or
# `x` may use that new Int or Float.
FORMS = {
    "I": [
        *["I + I", "I - I", "I * I", "I / I", "int.rem I I", "int.rem_euclid I I", "min I I", "negate I"] * 2,
        *[f"int.{name} I I" for name in "bitand bitor bitxor shl arithmetic_shr logical_shr rotate_left pow".split()],
        *[f"int.{way}_{name} I I" for way in ("wrapping", "saturating") for name in ("add", "sub", "mul")],
        *[f"int.{name} I" for name in "abs signum count_ones leading_zeros trailing_zeros".split()],
        *["if B then I else I", "int.from_float F", "square I", "size S", "unwrap_or I O", "array.index table I"],
        *["array.index [I, I, I] (int.rem_euclid I 4)", "int.from_byte (byte.from_int I + byte.from_int I)"],
        *["twice (\\i -> I) I", "repeat (\\_ i -> I) (int.rem I 9) I", "foldl (\\_ i -> I) I (map (\\i -> I) table)"],
        *[
            "(if B then (\\i -> I) else (\\i -> I)) I",
            "{ p = I, q = F }.p",
            "array.len (array.slice table 1 (int.rem I 9))",
        ],
    ],
    "F": [
        *["F + F", "F - F", "F * F", "F / F"] * 2,
        *[f"float.{name} F" for name in "sqrt abs floor ceil trunc round fract signum recip".split()],
        *["float.max F F", "float.min F F", "float.from_int I", "float.powi F (int.rem I 5)", "square F"],
        *["if B then F else F", "repeat (\\_ x -> F) (int.rem I 6) F", "(I, F)._1"],
    ],
    "B": [
        *[f"{kind} {sign} {kind}" for kind in "IF" for sign in ("<", "<=", "==", "/=", ">", ">=")],
        *["B && B", "B || B", "not B", "float.is_nan F", "O == O"],
    ],
    "O": ["Some I", "if B then None else Some I", "map (\\i -> I) O", "flat_map (\\i -> O) O"],
    "S": ["Line I", "Box I F", "if B then Dot else S", "if B then S else S"],
}


def expression(rng, kind, depth, names):
    if depth <= 0 or rng.random() < 0.1:
        leaves = {
            "I": [*names["I"] * 3, str(rng.choice(INTEGERS[:10]))],
            "F": [*names["F"] * 3, rng.choice(["0.0", "1.0", "-1.5", "0.1", "1000.25"])],
            "B": ["(a < b)", "(b == 1)"],
            "O": ["(Some a)", "(if a < 0 then None else Some b)"],
            "S": ["Dot", "(Line b)"],
        }
        return rng.choice(leaves[kind])
    form = rng.choice(FORMS[kind])
    pieces, inner, closing = [], names, None
    for at, letter in enumerate(form):
        is_word = not (form[at - 1 : at].isalpha() or form[at + 1 : at + 2].isalpha())
        if letter in "ix" and is_word:
            hole = "I" if letter == "i" else "F"
            inner, closing = names | {hole: [*names[hole], letter]}, form.index(")", at)
        inner = names if at == closing else inner
        pieces.append(expression(rng, letter, depth - 1, inner) if letter in FORMS and is_word else letter)
    return f"({''.join(pieces)})"


def function(seed):
    """A module whose `f` is the function. `looped 1` is the same as a loop, which can become machine code."""
    rng = random.Random(seed)
    names = {"I": ["a", "b"], "F": ["c"]}
    whole, real = (expression(rng, kind, rng.randint(2, 4), names) for kind in "IF")
    return f"""{PREAMBLE}
let f a b c : Int -> Int -> Float -> {{ whole : Int, real : Float }} = {{ whole = {whole}, real = {real} }}
let looped n a b c : Int -> _ = if n == 0 then f a b c else looped (n - 1) a b c
{{ f, looped }}
"""


def inputs(seed, count=24):
    rng = random.Random(seed)

    def integer():
        return rng.choice(INTEGERS) if rng.random() < 0.3 else rng.randint(-3, 8)

    return [(integer(), integer(), rng.choice([*FLOATS, rng.uniform(-9, 9)])) for _ in range(count)]
