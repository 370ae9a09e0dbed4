"""`spirula fmt`, `doc`, `check`, `test`, `run` and `build`, and the Pygments lexer."""

import os
import subprocess

import pytest
from pygments.token import Comment, Error, Keyword, Number, String

from spirula.cli.main import main
from spirula.gluon import CompileError
from spirula.gluon.errors import Source
from spirula.gluon.tools.format import format_source
from spirula.gluon.tools.highlight import GluonLexer
from tests.gluon import cases
from tests.support import ROOT, need_tool, spirula_command

STD = sorted((ROOT / "src/spirula/gluon/std").rglob("*.glu"))
UNTIDY = """// The first comment.
let   area  shape=  // Trailing.
  match shape with
  | {width,height}->width*height /* Inside. */


/// Documented.
let sizes=[1,2,
   3]
area {width=1,height=2}"""
TIDY = """// The first comment.
let area shape = // Trailing.
    match shape with
    | { width, height } -> width * height /* Inside. */

/// Documented.
let sizes = [1, 2, 3]
area { width = 1, height = 2 }
"""


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Writes the files, runs a command beside them, and gives its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(line, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.glu").write_bytes(text.encode())
        return main(line.split()), *capsys.readouterr()

    return run


def formatted(text):
    return format_source(Source("main", text))


def test_formatting_keeps_comments():
    assert formatted(UNTIDY) == TIDY


def test_formatting_is_idempotent():
    """The formatter itself refuses to change a program's tree or its comments."""
    count = 0
    for name, text in cases.programs().items():
        try:
            once = formatted(text)
        except CompileError:
            assert cases.recorded()[name][1] == "rejected"
        else:
            assert formatted(once) == once, name
            count += 1
    assert count > 300


@pytest.mark.parametrize("text", ["f (if a then 1\nelse 0)", "let f x : Int -> Eff [|\n  e : E | r |] a -> a = x\nf"])
def test_odd_line_breaks_settle_at_once(text):
    assert formatted(formatted(text)) == formatted(text)


def test_std_is_formatted():
    assert [path.name for path in STD if formatted(text := path.read_text(encoding="utf-8")) != text] == []


def test_fmt_rewrites_only_what_it_can_parse(command, tmp_path):
    assert command("fmt --check .", good=UNTIDY, tidy=TIDY)[:2] == (1, "./good.glu\n")
    assert (tmp_path / "good.glu").read_text() == UNTIDY
    status, _, errors = command("fmt .", bad="let x = (")
    assert status == 1 and "bad.glu:1:9" in errors
    assert [(tmp_path / name).read_text() for name in ("bad.glu", "good.glu")] == ["let x = (", TIDY]


def test_doc_shows_types_and_comments_and_keeps_text_text(command, tmp_path):
    source = """//! Plane <b>figures</b>.
/// The *area* of a square. <script>alert(1)</script> [link](javascript:alert(1))
let area side : Int -> Int = side * side
#[doc(hidden)]
let secret = error "nothing is run"
{ area, secret }"""
    assert command("doc shapes.glu out", shapes=source)[0] == 0
    page = (tmp_path / "out/shapes.html").read_text()
    assert 'id="area"' in page and "<em>area</em>" in page and "&lt;script&gt;" in page
    assert not [text for text in ("<script>", "<b>", 'href="javascript', "secret") if text in page]
    assert 'href="./shapes.html"' in (tmp_path / "out/index.html").read_text()


def test_the_lexer_knows_all_of_std():
    for path in STD:
        assert Error not in {kind for kind, _ in GluonLexer().get_tokens(path.read_text(encoding="utf-8"))}, path


def test_the_lexer_tells_kinds_apart():
    found = {text: kind for kind, text in GluonLexer().get_tokens("let letter' = f 0xff 'a' r#\"\"\"# // note")}
    kinds = [found[text] for text in ("let", "0xff", "'a'", 'r#"""#', "// note")]
    assert kinds == [Keyword, Number.Hex, String.Char, String, Comment.Single]
    assert found["letter'"] is not Keyword


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("1.0 + 1.0", "2.0"),
        ('"a\\n"', '"a\\n"'),
        ("{ a = [Some 'x'], b = (1b, ()) }", "{ a = [Some 'x'], b = (1b, ()) }"),
    ],
)
def test_run_prints_a_value_the_same_from_the_cache(command, source, output):
    assert command("run main.glu", main=source) == command("run main.glu") == (0, output + "\n", "")


def test_a_file_may_have_a_byte_order_mark_and_crlf(command):
    source = 'let text = "é\n"\nmatch text with\n| "é\\n" -> 1\n| _ -> 0'
    assert command("run main.glu", main="\ufeff" + source.replace("\n", "\r\n")) == (0, "1\n", "")


def test_lines_that_end_in_cr_are_named_as_the_cause(command):
    assert "lines end in CR" in command("run main.glu", main="// A comment.\r1\r")[2]


def test_text_is_utf8_in_any_locale(tmp_path):
    program = tmp_path / "echo.glu"
    program.write_text("let io @ { ? } = import! std.io\nflat_map io.print io.read_line")
    options = {"text": False, "env": os.environ | {"PYTHONIOENCODING": "ascii"}}
    assert spirula_command("run", program, input="één".encode(), **options).stdout == "één".encode()
    assert b"not UTF-8" in spirula_command("run", program, input=b"\xff", **options).stderr


def test_a_changed_import_is_noticed(command):
    assert command("run main.glu", main="(import! settings).size", settings="{ size = 1 }")[1] == "1\n"
    assert command("run main.glu", settings="{ size = 2.5 }")[1] == "2.5\n"


def test_check_reports_every_file_and_runs_none(command):
    status, output, errors = command(
        "check --types .", first="1 + True", second='(import! std.io).println "ran"', third="x"
    )
    assert (status, output) == (1, "./second.glu : IO ()\n")
    assert "first.glu:1:5" in errors and "third.glu:1:1" in errors


def test_a_failed_test_gives_exit_1(command):
    source = """let { group, test, assert_eq } = import! std.test
group "sums" [test "right" (\\_ -> assert_eq (1 + 1) 2), test "wrong" (\\_ -> assert_eq (1 + 1) 3)]"""
    status, output, _ = command("test sums.glu", sums=source)
    assert status == 1 and "FAIL sums.glu: sums/wrong" in output and "1 passed, 1 failed" in output
    assert command("test sums.glu -k right")[0] == 0


def test_build_writes_a_valid_shader(command):
    source = "let double x : Float -> Float = x * 2.0\nlet next n : Int -> Int = n + 1\n{ double, next }"
    assert command("build f.glu --entry double -o f.spv", f=source) == (0, "", "")
    subprocess.run([need_tool("spirv-val"), "--target-env", "vulkan1.1", "f.spv"], check=True)
    assert "entry point 'double'" in command("reflect f.spv")[1]
    for entry in ("", "--entry triple"):
        status, _, errors = command(f"build f.glu {entry} -o f.spv")
        assert status == 1 and "exports double, next" in errors
