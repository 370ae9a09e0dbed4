"""Turns spirv-opt's flags into steps and settings, before any input is read."""

from __future__ import annotations

from spirula.errors import Error
from spirula.hints import Callable, Iterable
from spirula.ir.module import Module
from spirula.opt import table
from spirula.opt.options import Options
from spirula.opt.table import BY_FLAG, PASSES, Pass

Flag = str | Callable[[Module], object]

# The switches of spirv-opt's validator. These let through what is not yet legal; the rest are about block layouts,
# which no pass here depends on or checks.
_RELAXING = ("--skip-validation", "--relax-logical-pointer", "--relax-struct-store", "--before-hlsl-legalization")
_LAYOUTS = ("--relax-block-layout", "--scalar-block-layout", "--workgroup-scalar-block-layout", "--skip-block-layout")

# Each switch, how its value is spelled, and what it does.
SWITCHES = {
    "--fast-math": ("", "Allow float rewrites that change rounding, signed zeros, infinities or NaN"),
    "--verify": ("", "Run the module before and after, and fail if they differ"),
    "--stats": ("", "Print what shrank"),
    "--preserve-bindings": ("", "Keep unused resources"),
    "--preserve-interface": ("", "Keep the unused variables that entry points list"),
    "--preserve-spec-constants": ("", "Keep unused specialization constants"),
    "--target-env": ("ENV", "Refuse input that is newer than this environment allows"),
    "--max-id-bound": ("N", "Accepted if at least 4194303, which is the limit that applies"),
    "--loop-peeling-threshold": ("N", "The most instructions that `--loop-peeling` may add to a function (1000)"),
    "--print-all": ("", "Print the assembly before each pass and after the last"),
    "--time-report": ("", "Print the time that each step takes"),
    "--validate-after-all": ("", "Check the module after each pass, and not only after the last"),
    **dict.fromkeys(_RELAXING, ("", "Accept the pointers and stores that HLSL has before it is legalized")),
    **dict.fromkeys(_LAYOUTS, ("", "Accepted; block layouts are never checked")),
}
# These exist to repair input that is not yet legal.
_REPAIRING = (
    "--legalize-hlsl",
    "--legalize-pointers",
    "--fix-storage-class",
    "--interpolate-fixup",
    "--fix-func-call-param",
)


class Step:
    """A row of the pass table with its value, or a function of the user's."""

    def __init__(self, label: str, row: Pass | None, value: str | None, own: Callable[[Module], object] | None) -> None:
        self.label = label
        self.row = row
        self.value = value
        self.own = own


class Flags:
    def __init__(self, flags: Iterable[Flag]) -> None:
        self.steps: list[Step] = []
        self.switches: dict[str, str] = {}
        self.settings = settings = Options()
        for flag in flags:
            if isinstance(flag, str):
                self._add(str.__str__(flag))
            elif callable(flag):
                self.steps.append(Step(getattr(flag, "__name__", repr(flag)), None, None, flag))
            else:
                raise TypeError(f"a flag is a string, one of spirula.Passes or a function, not {flag!r}")
        switches = self.switches
        settings.fast_math = "--fast-math" in switches
        settings.preserve_bindings = "--preserve-bindings" in switches
        settings.preserve_interface = "--preserve-interface" in switches
        settings.preserve_spec_constants = "--preserve-spec-constants" in switches
        settings.peeling_limit = self._number("--loop-peeling-threshold", 1, settings.peeling_limit)
        self._number("--max-id-bound", 0x3FFFFF, 0)
        self.newest_version = 0xFFFFFF
        if "--target-env" in switches:
            from spirula.spirv.environments import version_of

            self.newest_version = version_of(switches["--target-env"])
        self.is_relaxed = any(name in switches for name in _RELAXING) or any(
            step.label in _REPAIRING for step in self.steps
        )

    def _add(self, flag: str) -> None:
        name, has_value, value = flag.partition("=")
        row = BY_FLAG.get(name)
        if row is None and name not in SWITCHES:
            raise Error(f"unknown flag '{name}'{_suggestion(name)}")
        spelling = SWITCHES[name][0] if row is None else row.value
        if has_value and not spelling:
            raise Error(f"{name} takes no value")
        if spelling and not has_value and not spelling.startswith("["):
            raise Error(f"{name} needs a value: {name}={spelling}")
        if row is None:
            self.switches[name] = value
            return
        if has_value:
            import re

            if not re.fullmatch(row.pattern, value, re.ASCII):
                raise Error(f"'{value}' is no value for {name}; write {name}={spelling.strip('[]')}")
        self.steps.append(Step(flag, row, value if has_value else None, None))

    def _number(self, name: str, least: int, default: int) -> int:
        text = self.switches.get(name)
        if text is None:
            return default
        if not (text.isascii() and text.isdigit() and len(text) <= 10 and int(text) >= least):
            raise Error(f"{name} takes a whole number of at least {least}, not '{text}'")
        return int(text)


def _suggestion(name: str) -> str:
    from difflib import get_close_matches

    known = [*BY_FLAG, *SWITCHES, "--out-dir", "--jobs", "--scheduler", "--help", "--version"]
    nearest = get_close_matches(name, known, 1, 0.0)
    return f"; the nearest known one is {'-O' if name[:2] == '-O' and name[2:].isdigit() else nearest[0]}"


def spelled(flag: str, value: str) -> str:
    return f"{flag}[={value[1:]}" if value.startswith("[") else f"{flag}={value}" if value else flag


def describe_flags() -> str:
    def entry(flag: str, value: str, text: str) -> str:
        return f"  {spelled(flag, value)}\n        {text.replace('`', '')}\n"

    passes = "".join(entry(row.flag, row.value, row.effect) for row in PASSES)
    switches = "".join(entry(flag, value, text) for flag, (value, text) in SWITCHES.items())
    return f"Passes, each with what holds after it:\n{passes}\nSwitches:\n{switches}"


def is_flat(step: Step) -> bool:
    return step.row is not None and step.row.kind == table.FLAT
