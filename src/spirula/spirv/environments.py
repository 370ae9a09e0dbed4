"""The names that `--target-env` takes."""

from spirula.errors import Error
from spirula.hints import Final

# The minor number of the newest SPIR-V that each environment accepts.
_MINOR_VERSIONS: Final = {
    **{f"spv1.{minor}": minor for minor in range(7)},
    "vulkan1.0": 0,
    "vulkan1.1": 3,
    "vulkan1.1spv1.4": 4,
    "vulkan1.2": 5,
    "vulkan1.3": 6,
    "vulkan1.4": 6,
    **{
        f"opencl{version}{profile}": 2 if version == "2.2" else 0
        for version in ("1.2", "2.0", "2.1", "2.2")
        for profile in ("", "embedded")
    },
    **{f"opengl4.{minor}": 0 for minor in (0, 1, 2, 3, 5)},
}


def version_of(environment: str) -> int:
    """As the header's version word."""
    if environment not in _MINOR_VERSIONS:
        raise Error(f"unknown target environment '{environment}'; there are {', '.join(_MINOR_VERSIONS)}")
    return 0x10000 | _MINOR_VERSIONS[environment] << 8
