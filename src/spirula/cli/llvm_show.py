"""`spirula show` for LLVM IR: a summary, the text, or a graph."""

from spirula.cli.arguments import Parser
from spirula.cli.streams import STANDARD, write_output
from spirula.errors import Error
from spirula.llvm import read, views


def main(arguments: list[str]) -> int:
    parser = Parser("show", "Summarize a module of LLVM IR, or draw one of its graphs as DOT.")
    parser.add_argument("input", help="a .ll or .bc file")
    parser.add_argument("-o", dest="output", default=STANDARD, help="a file (default: standard output)")
    view = parser.add_mutually_exclusive_group()
    view.add_argument("--cfg", metavar="FUNCTION", help="draw this function's control-flow graph")
    view.add_argument("--call-graph", action="store_true", help="draw the call graph")
    view.add_argument("--text", action="store_true", help="print the module as LLVM's text")
    options = parser.parse_args(arguments)
    module = read(options.input)
    if options.cfg is not None:
        defined = {str(function.name): function for function in module.functions if function.blocks}
        function = defined.get(options.cfg) or defined.get(options.cfg.removeprefix("@"))
        if function is None:
            raise Error(f"no function '{options.cfg}' is defined; `spirula show` lists those that are", options.input)
        text = views.control_flow_dot(function)
    elif options.call_graph:
        text = views.call_graph_dot(module)
    else:
        text = str(module) if options.text else views.summarize(module)
    write_output(options.output, text)
    return 0
