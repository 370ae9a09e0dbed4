"""Picks the command, and turns every way it can end into an exit code.

A command is a module of this package with `main(arguments: list[str]) -> int`, imported only when it runs.
"""

import gc
import os
import sys

from spirula import __version__
from spirula.errors import Error

COMMANDS = {
    "opt": ("opt", "optimize SPIR-V modules, with spirv-opt's flags"),
    "verify": ("verify", "run two modules and compare what they do"),
    "as": ("assemble", "turn SPIR-V assembly into a binary"),
    "dis": ("disassemble", "turn a SPIR-V binary into assembly"),
    "link": ("link", "merge modules and bind imports to exports"),
    "reflect": ("reflect", "print a module's interface"),
    "show": ("show", "print a module's IR, or a summary of LLVM IR"),
    "build": ("build", "compile OpenCL C, C, Rust, LLVM IR or Gluon to Vulkan SPIR-V"),
    "run": ("run", "run a kernel or a Gluon program"),
    "check": ("gluon_check", "type-check Gluon files"),
    "test": ("gluon_test", "run Gluon tests"),
    "repl": ("gluon_repl", "evaluate Gluon interactively"),
    "fmt": ("gluon_fmt", "format Gluon files"),
    "doc": ("gluon_doc", "write the documentation of Gluon modules"),
}

# These take other options for another kind of file.
BY_SUFFIX = {"run": ((".glu",), "gluon_run"), "show": ((".ll", ".bc"), "llvm_show")}
# These read a module, write something and end. The cycle collector would only walk it again and again.
CONVERTING = ("as", "dis", "link", "reflect", "show")
_YOUNG_OBJECTS = 10_000


def usage() -> str:
    rows = "".join(f"  {name:<9}{summary}\n" for name, (_, summary) in COMMANDS.items())
    return f"usage: spirula COMMAND [ARGUMENTS]\n\n{rows}\n`spirula COMMAND --help` lists a command's options."


def dispatch(arguments: list[str]) -> int:
    if not arguments or arguments[0] in ("-h", "--help"):
        print(usage(), file=sys.stdout if arguments else sys.stderr)
        return 0 if arguments else 1
    command, rest = arguments[0], arguments[1:]
    if command == "--version":
        print(f"spirula {__version__}")
        return 0
    if command not in COMMANDS:
        raise Error(f"unknown command '{command}'; the commands are {', '.join(COMMANDS)}")
    module = COMMANDS[command][0]
    if command in BY_SUFFIX and any(argument.lower().endswith(BY_SUFFIX[command][0]) for argument in rest):
        module = BY_SUFFIX[command][1]
    if command in CONVERTING:
        gc.disable()
    status: int = __import__(f"spirula.cli.{module}", fromlist=["main"]).main(rest)
    return status


def main(arguments: list[str] | None = None) -> int:
    was_collecting = gc.isenabled()
    try:
        status = dispatch(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
        return status
    except Error as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except MemoryError:
        print("error: out of memory", file=sys.stderr)
        return 1
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            print(f"error: {error}", file=sys.stderr)
        # The interpreter flushes standard output again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    finally:
        if arguments is None:
            # The process ends here, and need not search its objects for cycles first.
            gc.freeze()
        if was_collecting:
            gc.enable()


def launch() -> int:
    """The installed command. Python's own way out frees every object in turn, which can outlast a short job."""
    # Loading modules makes no garbage, and the young objects of a short job are not worth a search.
    gc.set_threshold(_YOUNG_OBJECTS)
    status = main()
    # Only exit handlers and other threads leave work for the way out.
    if "atexit" in sys.modules or ("threading" in sys.modules and sys.modules["threading"].active_count() > 1):
        return status
    try:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
    except OSError:
        status = 1
    os._exit(status)


def launch_opt() -> int:
    sys.argv.insert(1, "opt")
    return launch()
