"""Random loops over lists, trees and strings, which machine code keeps in boxes and gives back in its own way."""

import random

HEADER = r"""let list @ { List, ? } = import! std.list
let array @ { ? } = import! std.array
let { foldl } = import! std.foldable
let { map } = import! std.functor
let { rem } = import! std.int
type Tag = { name : String, weight : Float, best : Option Int }
type Tree = | Leaf | Tip Tag | Fork Tree Int Tree | Many (List Tree)
let mix a b : Int -> Int -> Int = rem (a * 31 + b) 1009
let upto n : Int -> List Int = if n <= 0 then Nil else Cons n (upto (n - 1))
let take n xs : Int -> List a -> List a =
    match xs with
    | Cons x rest -> if n == 0 then Nil else Cons x (take (n - 1) rest)
    | Nil -> Nil
let first xs : List Int -> Int =
    match xs with
    | Cons x _ -> x
    | Nil -> error "empty"
let cut n tree : Int -> Tree -> Tree =
    match tree with
    | Fork left x right -> if n == 0 then Leaf else Fork (cut (n - 1) left) x (cut (n - 1) right)
    | Many trees -> if n == 0 then Leaf else Many (map (cut (n - 1)) (take 2 trees))
    | _ -> tree
let total tree : Tree -> Int =
    match tree with
    | Leaf -> 1
    | Tip { name, best = Some x } -> if name == "a" then x else 2
    | Tip tag -> if tag.weight < 1.0 then 3 else 4
    | Fork left x right -> mix (total left) (x + total right)
    | Many trees -> foldl (\sum one -> mix sum (total one)) 0 trees
let numbers = upto 5
let forest = Fork (Many (Cons Leaf Nil)) (first numbers) (Tip { name = "c", weight = 2.0, best = None })
"""
# A capital letter is a part of that type: Int, List Int, Tree, String or Array (List Int).
FORMS = {
    "I": ["mix I I", "total T", "foldl mix 0 L", "first (Cons I L )", "first L", "if S == S then I else I"],
    "L": [
        "Cons I L",
        "upto (rem I 6)",
        "take 4 L",
        "list.filter (\\x -> x > I ) L",
        "map (mix I ) L",
        "array.index A 0",
    ],
    "T": [
        "Fork T I T",
        "Tip { name = S , weight = 0.5, best = Some I }",
        "Many (Cons T (Cons T Nil))",
        "Many (map (\\x -> Fork Leaf x Leaf) L )",
    ],
    "S": ["if I > 300 then S else S"],
    "A": ["[ L , L ]", "map (Cons I ) A", "array.append A [ L ]"],
}
LEAVES = {
    "I": ["n", "i", "7"],
    "L": ["xs", "xs", "Nil", "numbers"],
    "T": ["tree", "tree", "Leaf", "forest"],
    "S": ["text", '"a"', '"b"'],
    "A": ["[xs]"],
}


def expression(choose, type, depth):
    if depth == 0 or choose.random() < 0.25:
        return choose.choice(LEAVES[type])
    words = choose.choice(FORMS[type]).split()
    return f"({' '.join(expression(choose, word, depth - 1) if word in FORMS else word for word in words)})"


def program(seed):
    """Its value is a function of the number of rounds, an Int and a String."""
    choose = random.Random(seed)
    number, items, tree, text = (expression(choose, type, 2) for type in "ILTS")
    return f"""{HEADER}
let go n i xs tree text : Int -> Int -> List Int -> Tree -> String -> (Int, List Int, Tree, String) =
    if n == 0 then (i, xs, tree, text) else go (n - 1) {number} (take 9 {items}) (cut 3 {tree}) {text}
\\n i text -> go n i (upto (rem i 3)) (if i > 5 then forest else Leaf) text
"""
