"""`spirula verify`: run two modules and compare what they do."""

from spirula import files
from spirula.cli.arguments import Parser
from spirula.driver.source import spirv_bytes
from spirula.errors import Error
from spirula.run.loading import load
from spirula.run.verify.verdict import Verdict, verify_modules
from spirula.spirv.operands import NewerThanGrammar

EXIT_CODES = {"same": 0, "differs": 1, "unchecked": 2}


def main(arguments: list[str]) -> int:
    parser = Parser(
        "verify",
        "Run two modules on the same seeded inputs and compare what they do. This is testing, not proof. "
        "The exit code is 0 for the same, 1 for a difference or an error, and 2 if it could not check.",
    )
    parser.add_argument("before", help="a SPIR-V binary or assembly")
    parser.add_argument("after", help="the module that should do the same")
    parser.add_argument("--fast-math", action="store_true", help="let floats differ by rounding")
    parser.add_argument("--seed", type=int, default=0, help="try other inputs")
    options = parser.parse_args(arguments)
    modules = []
    for path in (options.before, options.after):
        try:
            modules.append(load(spirv_bytes(files.read_bytes(path), path)))
        except NewerThanGrammar as error:
            print(Verdict("unchecked", str(error.in_file(path))))
            return EXIT_CODES["unchecked"]
        except Error as error:
            raise error.in_file(path) from None
    verdict = verify_modules(modules, options.fast_math, options.seed)
    print(verdict)
    return EXIT_CODES[verdict.outcome]
