"""Running compute shaders on a Vulkan device."""
