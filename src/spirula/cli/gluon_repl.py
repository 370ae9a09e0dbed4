"""`spirula repl`."""

import os
import sys
from collections.abc import Callable, Iterator

from spirula import cache
from spirula.cli import gluon_options
from spirula.errors import Error
from spirula.gluon.tools.session import COLORS, DEBUG_LEVELS, Session


def main(arguments: list[str]) -> int:
    parser = gluon_options.parser("repl", "Evaluate Gluon interactively. `:help` lists the commands.")
    parser.add_argument("files", nargs="*", metavar="FILE", help="modules to load first")
    parser.add_argument("-p", "--prompt", default="> ")
    parser.add_argument("--color", choices=COLORS, default="auto")
    parser.add_argument("--debug", choices=DEBUG_LEVELS, default="none")
    parser.add_argument("--no-auto-complete", action="store_true", help="complete only on Tab")
    options = parser.parse_args(arguments)
    session = Session(gluon_options.new_machine(options.no_std))
    session.prompt, session.color, session.debug = options.prompt, options.color, options.debug
    for path in options.files:
        session.enter(f":load {path}")
    is_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    read = _terminal_reader(session, not options.no_auto_complete) if is_terminal else lambda: _read_piped(session)
    failed = False
    while not session.is_over:
        try:
            if answer := session.enter(read()):
                print(answer, flush=True)
        except EOFError:
            break
        except KeyboardInterrupt:
            if not is_terminal:
                raise
            print("interrupted")
        except Error as error:
            sys.stdout.flush()
            print(f"error: {error}", file=sys.stderr)
            failed = True
    return int(failed and not is_terminal)


def _read_piped(session: Session) -> str:
    text = input().removeprefix("\ufeff").removesuffix("\r")
    while not session.is_complete(text):
        text += "\n" + sys.stdin.readline().rstrip("\r\n")
    return text


def _terminal_reader(session: Session, while_typing: bool) -> Callable[[], str]:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.completion import CompleteEvent, Completer, Completion
    from prompt_toolkit.document import Document
    from prompt_toolkit.history import FileHistory, InMemoryHistory
    from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
    from prompt_toolkit.lexers import PygmentsLexer, SimpleLexer

    from spirula.gluon.tools.highlight import GluonLexer

    class Names(Completer):
        def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
            if event.completion_requested or document.char_before_cursor == ".":
                word, choices = session.complete(document.text_before_cursor)
                yield from (Completion(choice, -len(word)) for choice in choices)

    keys = KeyBindings()

    @keys.add("enter")
    def enter(event: KeyPressEvent) -> None:
        if session.is_complete(event.current_buffer.text):
            event.current_buffer.validate_and_handle()
        else:
            event.current_buffer.newline(copy_margin=False)

    try:
        os.makedirs(cache.directory(), mode=0o700, exist_ok=True)
        with open(os.path.join(cache.directory(), "repl-history"), "a") as file:
            history: FileHistory | InMemoryHistory = FileHistory(file.name)
    except OSError:
        history = InMemoryHistory()
    prompts: PromptSession[str] = PromptSession(
        history=history, completer=Names(), complete_while_typing=while_typing, key_bindings=keys, multiline=True
    )
    print("Gluon in Spirula (:h for help, :q to quit)")

    def read() -> str:
        is_plain = session.color == "never" or (session.color == "auto" and "NO_COLOR" in os.environ)
        return prompts.prompt(session.prompt, lexer=SimpleLexer() if is_plain else PygmentsLexer(GluonLexer))

    return read
