"""The argument parser of every command but `opt`, which has spirv-opt's own syntax."""

import argparse
from typing import NoReturn

from spirula.errors import Error


class Parser(argparse.ArgumentParser):
    """Reports a bad command line like any other error, with exit 1: exit 2 means "could not check"."""

    def __init__(self, command: str, description: str) -> None:
        super().__init__(prog=f"spirula {command}", description=description, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise Error(f"{message}; see `{self.prog} --help`")
