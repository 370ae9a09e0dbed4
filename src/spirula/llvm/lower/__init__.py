"""LLVM IR to Vulkan compute shaders in the IR. `kernels.py` is the way in; see docs/building.md."""
