"""A Pygments lexer, which Pygments finds under the name "gluon" once Spirula is installed."""

from typing import Any, ClassVar

from pygments.lexer import RegexLexer, bygroups, words
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

from spirula.gluon.syntax.lexer import KEYWORDS, NAME, OPERATOR_CHARACTERS


class GluonLexer(RegexLexer):
    name = "Gluon"
    aliases = ["gluon"]  # noqa: RUF012
    filenames = ["*.glu"]  # noqa: RUF012

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (r"\s+", Whitespace),
            (r"\A#!.*", Comment.Hashbang),
            (r"//[/!].*|/\*\*(?!/)[\s\S]*?\*/", String.Doc),
            (r"//.*", Comment.Single),
            (r"/\*[\s\S]*?(?:\*/|\Z)", Comment.Multiline),
            (r"#\[[^\]]*\]", Name.Decorator),
            (r'r(#*)"[\s\S]*?"\1', String),
            (r'"', String, "string"),
            (r"'(?:[^'\\]|\\.)'", String.Char),
            (r"-?0x[0-9a-fA-F]+", Number.Hex),
            (r"-?[0-9]+\.[0-9]*", Number.Float),
            (r"-?[0-9]+b?", Number.Integer),
            (r"(import!)(\s+)([a-z_][\w.]*)", bygroups(Keyword.Namespace, Whitespace, Name.Namespace)),  # type: ignore[no-untyped-call]
            (words(sorted(KEYWORDS), suffix=r"(?![\w'!])"), Keyword),
            (r"\w+!", Name.Builtin),
            (r"[A-Z][\w']*", Keyword.Type),
            (NAME, Name),
            (r"[()\[\]{},]", Punctuation),
            (rf"(?:#[A-Za-z]+)?[{OPERATOR_CHARACTERS}]+", Operator),
        ],
        "string": [(r"\\.", String.Escape), (r'[^"\\]+', String), (r'"', String, "#pop")],
    }
