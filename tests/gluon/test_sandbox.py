"""What a script cannot do: each test uses only files and ports of its own."""

import io
import socket
import sys
import threading
import time
import urllib.error
import urllib.request

import pytest

from spirula.gluon import IO, VM, CompileError, Denied, Interrupted, OutOfMemory, OutOfTime, RunError, StackOverflow
from spirula.gluon import compiler_pipeline as pipeline

HEADER = "let io @ { ? } = import! std.io\nlet { wrap } = import! std.applicative\n"
NEEDS = {
    'io.read_file_to_string "secret.txt"': "files",
    'io.read_file_to_array "secret.txt"': "files",
    'io.create_file "made.txt"': "files",
    '(import! std.fs).read_dir "."': "files",
    '(import! std.path).exists "secret.txt"': "files",
    '(import! std.path).canonicalize "secret.txt"': "files",
    '(import! std.path.prim).metadata "secret.txt"': "files",
    'let p = import! std.process\np.execute (p.proc "touch" ["made.txt"])': "processes",
    '(import! std.env).var "PATH"': "environment",
    "(import! std.env).vars": "environment",
    "(import! std.env).args": "environment",
    "(import! std.env).current_dir": "environment",
    "io.read_line": "input",
    'io.run_expr r#"(import! std.io).create_file "made.txt""#': "files",
}
ENDLESS = {
    "loop": "let f n : Int -> Int = f (if n == 0 then 1 else 0)\nf 0",
    "tail calls": HEADER + "let f _ : () -> IO () = flat_map f (wrap ())\nf ()",
    "caught": HEADER + "let g n : Int -> Int = g n\nio.catch (io.functor.map g (wrap 1)) (\\_ -> wrap 0)",
    "branching": "let f n : Int -> Int = if n == 0 then 0 else f (n - 1) + f (n - 1)\nf 200",
    "thread": HEADER
    + "let t = import! std.thread\nlet f _ : () -> IO () = flat_map f (wrap ())\nflat_map t.resume (t.spawn (f ()))",
    "sleep": "(import! std.thread).sleep 1000000",
}


@pytest.mark.parametrize("action", NEEDS)
def test_an_ability_is_refused_until_it_is_granted(action, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.StringIO("line\n"))
    (tmp_path / "secret.txt").write_text("secret")
    vm = VM(run_io=True, allow={"files", "processes", "environment", "network", "input"} - {NEEDS[action]})
    with pytest.raises(Denied, match=NEEDS[action]):
        vm.run_expr("script", HEADER + action)
    with pytest.raises(Denied):
        VM(run_io=True).run_expr("script", HEADER + action)
    assert [path.name for path in tmp_path.iterdir()] == ["secret.txt"]
    vm.grant(NEEDS[action])
    vm.run_expr("script", HEADER + action)


SERVER = """
let http @ { ? } = import! std.http
let { ? } = import! std.effect
let { run_lift } = import! std.effect.lift
let { (<|>) } = import! std.alternative
let { (*>) } = import! std.applicative
let { as_bytes } = import! std.string
let say text = http.write_response (as_bytes text) *> wrap http.response
let echo =
    do request = http.get_request
    do chunk = http.read_chunk request.body
    http.write_response ((import! std.option).unwrap chunk) *> wrap http.response
let handler =
    http.get *> http.path "/hello" *> say "hello"
        <|> http.post *> echo
        <|> http.is_match "^/caught" *> http.catch_error (http.fail "reason") say
        <|> http.path "/failed" *> http.fail "reason"
run_lift (http.listen { port = PORT, tls_cert = None } handler)
"""


def test_the_network_is_refused_until_it_is_granted():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    source = HEADER + SERVER.replace("PORT", str(port))
    vm = VM(run_io=True, stderr=io.StringIO(), time_limit=60)
    with pytest.raises(Denied, match="network"):
        vm.run_expr("server", source)
    vm.grant("network")
    answers = []

    def ask(path, data=None):
        for _ in range(500):
            try:
                return (
                    urllib.request.build_opener(urllib.request.ProxyHandler({}))
                    .open(f"http://127.0.0.1:{port}{path}", data)
                    .read()
                )
            except urllib.error.HTTPError as error:
                return error.code
            except urllib.error.URLError:
                time.sleep(0.02)

    def client():
        answers.extend([ask("/hello"), ask("/", b"ping"), ask("/caught"), ask("/failed"), ask("/missing")])
        vm.interrupt()

    threading.Thread(target=client).start()
    with pytest.raises(Interrupted):
        vm.run_expr("server", source)
    assert answers == [b"hello", b"ping", b"reason", 500, 404]


def test_imports_reach_only_the_given_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GLUON_PATH", str(tmp_path))
    (tmp_path / "open").mkdir()
    (tmp_path / "open" / "public.glu").write_text("1")
    (tmp_path / "private.glu").write_text("2")
    vm = VM(import_paths=[tmp_path / "open"])
    assert vm.run_expr("script", "import! public").value == 1
    for name in ("private", '"../private.glu"', f'"{tmp_path}/private.glu"'):
        for one in (vm, VM()):
            with pytest.raises(CompileError, match="cannot find"):
                one.run_expr("script", f"import! {name}")


def test_the_allow_list_holds_for_cached_modules_too():
    source = "#[derive(Show)]\ntype T = | T\n(import! std.string).len (show T)"
    VM().load_script("script", source)
    VM(allow_imports=["std.*"]).load_script("script", source)
    VM(allow_imports=["std.string"]).load_script("script", source)
    with pytest.raises(CompileError, match="not among the imports"):
        VM(allow_imports=["std.list"]).load_script("script", source)
    with pytest.raises(RunError, match="not among the imports"):
        VM(allow_imports=["std.io"], run_io=True).run_expr("s", '(import! std.io).run_expr "import! std.list"')


def test_a_script_cannot_replace_modules_or_declare_primitives():
    vm = VM(run_io=True)
    vm.load_script("settings", "1")
    for name in ("settings", "std.list"):
        with pytest.raises(RunError, match="cannot replace"):
            vm.run_expr("script", f'(import! std.io).load_script "{name}" "2"')
    for source in ("let p : { error : String -> Int } = primitive! base\np", "import! std.intrinsic.prim"):
        with pytest.raises(CompileError):
            vm.run_expr("script", source)


def test_a_script_that_lies_about_types_cannot_call_a_hosts_object():
    calls = []

    class Secret:
        def __call__(self, _):
            calls.append(1)

    vm = VM()
    vm.add_module("host", {"secret": Secret()})
    source = """
let { ref, load, (<-) } = import! std.st.reference.prim
let cell = ref None
let _ = cell <- Some (import! host).secret
(import! std.option).unwrap (load cell) 1 + 1"""
    with pytest.raises(RunError, match="does not have the type"):
        vm.run_expr("script", source)
    assert not calls


def test_no_name_or_string_becomes_python():
    source = (
        "let __import__ exec' = { eval = \"__import__('os')\", __class__ = exec' }\n"
        "\\r -> (__import__ r.__globals__).__class__"
    )
    pending, names = [pipeline.compile(source).module], set()
    for code in pending:
        names |= {*code.co_names, *code.co_varnames, *code.co_freevars, code.co_name}
        pending += [constant for constant in code.co_consts if hasattr(constant, "co_names")]
    assert {name for name in names if not name[1:].isdigit()} == {"<module>", "index"}


def test_output_is_captured(capsys):
    out, err = io.StringIO(), io.StringIO()
    VM(stdout=out, stderr=err, run_io=True).run_expr("script", HEADER + 'io.print "å"\nio.eprintln "b"')
    assert (out.getvalue(), err.getvalue(), capsys.readouterr().out) == ("å", "b\n", "")


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize("kind", ENDLESS)
def test_the_time_limit(kind, native):
    vm = VM(run_io=True, native=native)
    vm.machine.hot = 0 if native else None
    compiled = pipeline.compile(ENDLESS[kind], vm)
    limit = sys.getrecursionlimit()
    vm.machine.guard.time_limit = 0.5 if native and kind in ("loop", "branching") else 0.1
    with pytest.raises(OutOfTime):
        pipeline.run_io(compiled)
    vm.machine.guard.time_limit = 60
    assert (vm.run_expr("after", "1 + 1").value, sys.getrecursionlimit()) == (2, limit)


@pytest.mark.parametrize("native", [False, True])
def test_interrupt(native):
    vm = VM(native=native)
    vm.load_script("m", ENDLESS["loop"].replace("\nf 0", "\nf"))
    vm.interrupt()
    for _ in range(2):
        loop = vm.get_global("m")
        threading.Timer(0.4, vm.interrupt).start()
        with pytest.raises(Interrupted):
            loop(0)
    assert vm.run_expr("after", "1 + 1").value == 2


@pytest.mark.parametrize(
    "source",
    [
        "let { List } = import! std.list\nlet f l : List Int -> Int = f (Cons 1 l)\nf Nil",
        "let { List, semigroup } = import! std.list\n"
        "let f l : List Int -> Int = f (semigroup.append l l)\nf (Cons 1 Nil)",
        'let f s : String -> Int = f (s ++ s)\nf "ab"',
        "let { append } = import! std.array\nlet f a : Array Int -> Int = f (append a a)\nf [1]",
        "let f g : (Int -> Int) -> Int = f (\\x -> g x + 1)\nf (\\x -> x)",
    ],
)
def test_the_memory_limit(source):
    vm = VM(memory_limit=30_000_000, time_limit=60)
    vm.machine.hot = 0
    with pytest.raises(OutOfMemory):
        vm.run_expr("script", source)
    assert vm.run_expr("after", "1 + 1").value == 2


@pytest.mark.parametrize("native", [False, True])
def test_the_stack_limit(native):
    vm = VM(stack_limit=1000, run_io=True)
    vm.machine.hot = 0 if native else None
    depth = "let f n : Int -> Int = if n == 0 then 0 else 1 + f (n - 1)\n"
    with pytest.raises(StackOverflow):
        vm.run_expr("script", HEADER + depth + "io.catch (io.functor.map f (wrap 50000)) (\\_ -> wrap 0)")
    assert vm.run_expr("after", depth + "f 1000").value == 1000


def test_a_regular_expression_cannot_outlast_the_limit():
    source = f'let r = import! std.regex\nr.is_match ((import! std.result).unwrap_ok (r.new "(a+)+$")) "{"a" * 100}b"'
    assert VM(time_limit=60).run_expr("script", source).value is False


def test_the_hosts_functions_are_never_cut_short():
    finished = []

    def slow() -> IO[None]:
        for _ in range(30):
            time.sleep(0.01)
        finished.append(True)

    vm = VM()
    vm.add_module("host", [slow])
    action = vm.get_global("host.slow")
    vm.machine.guard.time_limit = 0.05
    with pytest.raises(OutOfTime):
        action()
    assert finished


def test_limits_never_strike_outside_a_run():
    vm = VM(native=False)
    vm.load_script("m", "let f n : Int -> Int = if n == 0 then 0 else f (n - 1)\nf")
    function, limit, outcomes = vm.get_global("m"), sys.getrecursionlimit(), set()
    vm.machine.guard.time_limit = 0.002
    for rounds in [*range(0, 400_000, 4000), 10**12]:
        try:
            outcomes.add(function(rounds))
        except OutOfTime:
            outcomes.add("stopped")
    assert (outcomes, sys.getrecursionlimit()) == ({0, "stopped"}, limit)
