"""The one way to get a SPIR-V binary from what a user gives: a binary or assembly."""

from spirula import files
from spirula.errors import Error
from spirula.spirv import binary


def spirv_bytes(data: bytes, path: str | None = None) -> bytes:
    """A binary as it is, or assembly assembled. `path` is only for messages.

    Assembly gets the version of its `; Version:` comment, or the lowest that has all that it uses if that is
    higher: the comment is often stale in a file that was edited.
    """
    if binary.is_binary(data):
        return data
    try:
        return _assemble(data)
    except Error as error:
        error.path = error.path or path
        raise


def _assemble(data: bytes) -> bytes:
    from spirula.spirv import assemble, flat, requirements

    is_utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    if b"\0" in data[:64] and not is_utf16:
        raise Error("not SPIR-V: a binary starts with the magic number 0x07230203", place="word 0")
    text = files.decode_text(data)
    result = assemble.assemble(text, binary.LAST_VERSION)
    if len(result) == 4 * binary.HEADER_WORDS:
        raise Error("not SPIR-V: the file has no instructions" if data else "not SPIR-V: the file is empty")
    module = flat.decode(result, keep_unknown=True)
    module.version = max(assemble.declared_version(text) or 0, requirements.lowest_version(module))
    return flat.encode(module)
