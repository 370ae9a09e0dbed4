"""Gluon programs with small random changes, and what each tool makes of them."""

import io
import random
import re

from spirula.errors import Error, InternalError
from spirula.gluon import VM, CompileError, LimitError, RunError
from spirula.gluon.errors import Source
from spirula.gluon.tools.format import format_source

_WORD = re.compile(r'\s+|"[^"\n]*"|[\w\'!]+|[-!#$%&*+./<=>@^|~:]+|.')
_ODD_WORDS = [
    *"rec let in type do seq if then else match with forall _ ? @ .. | -> = : . , ( ) [ ] { } [| |] \\ ' \"".split(),
    *'#[derive(Eq,Show)] #[derive(Serialize,Deserialize)] #[implicit] #[infix(left,4)] /// // /* */ /** r#"'.split(),
    *"import! lift_io! convert_effect! convert_variant! 9223372036854775807 -1 0.0 255b () é \0 \t \r".split(" "),
]


def _kind(word):
    return next((test for test in (str.isspace, str.isdigit, str.isupper, str.isalpha) if test(word[0])), None)


def damaged(programs, seed):
    choose = random.Random(seed)
    text, other = choose.choice(programs), choose.choice(programs)
    for _ in range(choose.choice([1, 1, 1, 2, 5])):
        by_line = choose.random() < 0.2
        parts, spare = (one.splitlines(True) if by_line else _WORD.findall(one) for one in (text or " ", other))
        # Programs start with their imports, so later places are likelier.
        at = max(choose.randrange(len(parts)) for _ in range(3))
        action = choose.randrange(8)
        if action == 0:
            del parts[at : at + choose.randint(1, 3)]
        elif action == 1:
            parts.insert(at, choose.choice(spare if by_line else _ODD_WORDS))
        elif action == 2:
            start = choose.randrange(len(spare))
            parts[at:at] = spare[start : start + choose.randint(1, 8)]
        elif action == 3:
            parts[at:at] = parts[at : at + choose.randint(1, 6)]
        else:
            parts[at] = choose.choice([word for word in parts[at // 2 :] if _kind(word) == _kind(parts[at])])
        text = "".join(parts)
    return text


def verdict(text, hot=None):
    """With `hot` at 0, every numeric function is machine code from its first call."""
    output = io.StringIO()
    vm = VM(stdout=output, stderr=output, run_io=True, time_limit=5, memory_limit=1 << 28, stack_limit=10_000)
    vm.machine.hot = hot
    try:
        vm.run_expr("main", text)
    except CompileError as error:
        assert error.line >= 1 and "^" in str(error)
        return "rejected", ""
    except LimitError as error:
        # Only running may take long.
        assert error.trace, error
        return "stopped", ""
    except RunError as error:
        return "fails", output.getvalue() + error.message
    return "runs", output.getvalue()


def check(text):
    """The verdict. Anything that a user should never see is raised."""
    found = verdict(text)
    if found[0] in ("runs", "fails"):
        assert verdict(text, hot=0) == found
    try:
        formatted = format_source(Source("main", text))
    except Error as error:
        assert found[0] == "rejected" and not isinstance(error, InternalError), error
    else:
        assert format_source(Source("main", formatted)) == formatted
    return found[0]
