"""Curried calls, and tail calls in constant space.

A tail call is an ordinary Python call, so ordinary calls pay nothing for it. About one in a hundred goes through
`bounced`, which looks at the frames below it. If nothing but tail calls lies between it and a trampoline, it
returns its call to that trampoline, through all of them. Otherwise it becomes a trampoline itself.
"""

from __future__ import annotations

from itertools import cycle
from sys import _getframe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# The global that marks compiled code, and holds its table of sites.
MARK = "__gluon__"
# The docstrings of small compiled functions that have no effects. A bounded one does not loop or recurse either.
BOUNDED, PURE = "bounded", "pure"
UNIT = (("",),)
NONE = ("None",)
# A bound, with much to spare, on the frames that a chain of tail calls holds at one time.
TAIL_FRAMES = 5000

ticks = cycle([True] * 126 + [False])
_RETURN = (lambda value: value).__code__.co_code[-2]
_written: dict[tuple[str, int], Any] = {}
_noise = 1


class _Jump:
    __slots__ = ("arguments", "function")

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.function = function
        self.arguments = arguments


def _for_arity(kind: str, arity: int) -> Any:
    """`f(*arguments)` would use the C stack, which deep recursion must not. So each arity has its own code."""
    if (kind, arity) not in _written:
        names = [f"a{index}" for index in range(arity)]
        if kind == "spread":
            text = f"lambda f, a: f({', '.join(f'a[{index}]' for index in range(arity))})"
        else:
            steps = [
                f"lambda {', '.join([name, 'f=f', *[f'{old}={old}' for old in names[:at]]])}: "
                for at, name in enumerate(names)
            ]
            text = f"lambda f: {''.join(steps)}f({', '.join(names)})"
        _written[kind, arity] = eval(text, {MARK: ()})
    return _written[kind, arity]


def curry(arity: int) -> Callable[[Any], Any]:
    """Turns a function of `arity` parameters into one that takes them one at a time."""
    return _for_arity("curry", arity)  # type: ignore[no-any-return]


def uncurried(function: Any, arity: int) -> Any:
    """The function that takes this many arguments at once, if the value is one."""
    if arity > 1 and function.__code__ is curry(arity)(None).__code__:
        return function.__defaults__[0]
    return function if arity == 1 else None


def _trampoline(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    while True:
        result = _for_arity("spread", len(arguments))(function, arguments)
        if type(result) is not _Jump:
            return result
        function, arguments = result.function, result.arguments


def bounced(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        # A loop could keep in step with a fixed period, so that its own tail call is never the one looked at.
        global _noise
        _noise = _noise * 75 % 65537
        if _noise & 64:
            next(ticks)
        frame: Any = _getframe(1)
        while MARK in frame.f_globals:
            code, index = frame.f_code.co_code, frame.f_lasti + 2
            while not code[index]:
                index += 2
            if code[index] != _RETURN:
                break
            frame = frame.f_back
        is_chain = frame.f_code is _trampoline.__code__
        del frame
        return _Jump(function, arguments) if is_chain else _trampoline(function, arguments)

    return call
