"""Damages a binary in ways that get past the first checks."""

import random
import struct


def damaged(data, seed):
    choose = random.Random(seed)
    words = list(struct.unpack(f"<{len(data) // 4}I", data))
    starts = [5]
    while starts[-1] + (words[starts[-1]] >> 16) < len(words):
        starts.append(starts[-1] + (words[starts[-1]] >> 16))
    instructions = [words[start : start + (words[start] >> 16)] for start in starts]
    for _ in range(choose.choice([1, 1, 1, 2, 4])):
        place, other = choose.randrange(len(instructions)), choose.choice(instructions)
        instruction, kind = instructions[place], choose.randrange(9)
        at = choose.randrange(len(instruction))
        if kind == 0:
            del instructions[place]
        elif kind == 1:
            instructions.insert(choose.randrange(len(instructions)), instructions.pop(place))
        elif kind == 2:
            instruction[0] = instruction[0] & ~0xFFFF | other[0] & 0xFFFF
        elif kind == 3:
            instruction[at] ^= 1 << choose.randrange(32)
        elif kind == 4 and len(instruction) > 1:
            instruction[:] = instruction[:-1] if choose.random() < 0.5 else [*instruction, other[-1]]
            instruction[0] = len(instruction) << 16 | instruction[0] & 0xFFFF
        elif at:
            near = (instruction[at] + choose.randint(-3, 3)) % (1 << 32)
            instruction[at] = choose.choice([near, near, other[-1], choose.randrange(words[3]), 0, 0xFFFFFFFF])
    words[5:] = [word for instruction in instructions for word in instruction]
    return struct.pack(f"<{len(words)}I", *words)


ODD_WORDS = ["!1", '"', "=", "%", "-", "0x", "1e999", "4294967296", "\\", ";", "\0", "é", "|", "9" * 5000, "Op", ""]


def damaged_words(words, seed):
    """Assembly or a command line, as a list of its words."""
    choose, words = random.Random(seed), list(words)
    for _ in range(choose.choice([1, 1, 2, 4])):
        place = choose.randrange(len(words))
        word, other = words[place], choose.choice([choose.choice(words), choose.choice(ODD_WORDS)])
        cut = choose.randint(0, len(word))
        words[place : place + 1] = choose.choice([[other], [other, word], [word[:cut]], [word[:cut] + other]])
    return words
