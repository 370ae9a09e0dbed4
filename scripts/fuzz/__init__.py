"""The fuzzers. A target's `cases(kind)` gives a function from a seed to a damaged input and its trial.

A trial gives a word for what became of the input. Whatever it raises is a fault.
"""
