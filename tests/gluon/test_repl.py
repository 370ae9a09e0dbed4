"""The REPL, through a pipe and in a real terminal."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time

import pytest

from tests.support import spirula_command

ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
UP, TAB, CONTROL_C, CONTROL_D = "\x1b[A", "\t", "\x03", "\x04"


class Terminal:
    def __init__(self, folder):
        self.end, other = pty.openpty()
        fcntl.ioctl(other, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        self.process = subprocess.Popen(
            [sys.executable, "-m", "spirula", "repl"],
            stdin=other,
            stdout=other,
            stderr=other,
            cwd=folder,
            env=os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"},
            start_new_session=True,
            # Only the controlling terminal turns Ctrl-C into a signal.
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(other)
        self.unread = ""
        self.wait_for(r"to quit\)\s+>")

    def wait_for(self, pattern):
        deadline = time.monotonic() + 60
        while not (found := re.search(pattern, shown := ESCAPES.sub("", self.unread))):
            assert select.select([self.end], [], [], max(deadline - time.monotonic(), 0))[0], (pattern, shown)
            self.unread += os.read(self.end, 65536).decode(errors="replace")
        self.unread = shown[found.end() :]

    def type(self, keys, pattern=""):
        os.write(self.end, keys.encode())
        self.wait_for(pattern)

    def enter(self, keys, answer):
        self.type(keys + "\r", rf"\n{re.escape(answer)}\s+>")


@pytest.fixture
def terminal(tmp_path):
    opened = []
    yield lambda: opened.append(Terminal(tmp_path)) or opened[-1]
    for one in opened:
        one.process.kill()
        one.process.wait()
        os.close(one.end)


def test_editing_completion_and_history(terminal):
    first = terminal()
    first.enter("let quantity = 20 + 1", "quantity : Int")
    first.type("2 * quan" + TAB, "tity")
    first.enter("", "42")
    first.enter("let twice x : Int -> Int =\r    x * 2\r", "twice : Int -> Int")
    first.enter("1000 + 234", "1234")
    first.type(CONTROL_D)
    assert first.process.wait(60) == 0

    second = terminal()
    second.type(UP, r"1000 \+ 234")
    second.enter("", "1234")
    second.type(":q\r")
    assert second.process.wait(60) == 0


def test_control_c_stops_a_loop_and_keeps_the_bindings(terminal):
    session = terminal()
    session.enter("let spin n : Int -> Int = spin n", "spin : Int -> Int")
    session.type(
        'do _ = (import! std.io).println ("sta" ++ "rted") in (import! std.io).println (show (spin 1))\r', "started"
    )
    session.type(CONTROL_C, r"interrupted\s+>")
    session.enter(":t spin", "Int -> Int")


def piped(*lines, **options):
    return spirula_command("repl", input="\n".join(lines) + "\n", **options)


def test_bindings_types_and_implicits_are_remembered():
    result = piped(
        "#[derive(Show)] type Colour = | Red | Grey Int",
        "let { of, ? } = import! std.list",
        "let shade = Grey 3",
        "let shade = [shade, Red]",
        "show (of shade)",
    )
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, '"[Grey (3), Red]"')


def test_an_error_loses_nothing():
    result = piped("let x = 1", 'let x = x + ""', "let x = x / 0", ":nothing", "x")
    assert (result.returncode, result.stdout, result.stderr.count("error: ")) == (1, "x : Int\n1\n", 3)


def test_commands(tmp_path):
    (tmp_path / "shapes.glu").write_text("/// Of a square.\nlet area side : Int -> Int = side * side\n{ area }")
    (tmp_path / "setup.glu").write_text("let side = 3")
    commands = {
        ":load shapes.glu": "shapes : { area : Int -> Int }",
        ":script setup.glu": "side : Int",
        "shapes.area side": "9",
        ":type shapes.area": "Int -> Int",
        ":info shapes.area": "/// Of a square.\nshapes.area : Int -> Int",
        ":kind Functor": "(Type -> Type) -> Type",
        ":color": "auto",
        ":debug low\nSome 1.0": "Some 1.0 : Option Float",
    }
    result = piped(*commands, ":quit", "1", cwd=tmp_path)
    assert (result.stdout, result.stderr) == ("\n".join(commands.values()) + "\n", "")
    assert len(piped(":h").stdout.splitlines()) == 10
