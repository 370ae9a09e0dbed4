"""Finding a Vulkan device, and opening it with the features that a module needs."""

from __future__ import annotations

import threading
from functools import cache
from typing import Any

from spirula.run.faults import Unsupported
from spirula.run.vulkan import features

try:
    import vulkan as vk
except OSError:
    raise Unsupported("no Vulkan loader (libvulkan) is installed") from None

__all__ = ["Adapter", "Device", "adapters", "find_adapter", "vk"]

_KINDS = {
    vk.VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: "discrete",
    vk.VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: "integrated",
    vk.VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU: "virtual",
    vk.VK_PHYSICAL_DEVICE_TYPE_OTHER: "other",
    vk.VK_PHYSICAL_DEVICE_TYPE_CPU: "cpu",
}
# Two flags of Vulkan 1.2 that the `vulkan` package has no names for.
_USAGE_BY_ADDRESS, _ALLOCATE_WITH_ADDRESS = 0x20000, 0x2
# The newest SPIR-V that each minor version of Vulkan takes.
_SPIRV_VERSIONS = (0x10000, 0x10300, 0x10500, 0x10600)


@cache
def adapters() -> list[Adapter]:
    """Every device of Vulkan 1.1 or later that can compute, best first."""
    application = vk.VkApplicationInfo(pApplicationName="spirula", apiVersion=features.VULKAN_1_3)
    try:
        offered = {one.extensionName for one in vk.vkEnumerateInstanceExtensionProperties(None)}
        # Without this, the loader hides drivers such as MoltenVK.
        portable = list(offered & {"VK_KHR_portability_enumeration"})
        description = vk.VkInstanceCreateInfo(
            flags=len(portable), pApplicationInfo=application, ppEnabledExtensionNames=portable
        )
        found = [Adapter(handle) for handle in vk.vkEnumeratePhysicalDevices(vk.vkCreateInstance(description, None))]
    except vk.VkError:
        return []
    usable = [one for one in found if one.queue_family is not None and one.version >= features.VULKAN_1_1]
    return sorted(usable, key=lambda adapter: list(_KINDS.values()).index(adapter.kind))


def find_adapter(choice: str) -> Adapter:
    """The best device, or the one with this number or with this in its name."""
    found = adapters()
    if not found:
        raise Unsupported("the Vulkan loader found no device; install a GPU driver or Mesa's lavapipe")
    for number, adapter in enumerate(found):
        if choice == str(number) if choice.isdigit() else choice.lower() in adapter.name.lower():
            return adapter
    names = ", ".join(f"{number} is {adapter.name}" for number, adapter in enumerate(found))
    raise Unsupported(f"there is no Vulkan device '{choice}'; {names}")


def _linked(structures: list[Any]) -> Any:
    for earlier, later in zip(structures, structures[1:], strict=False):
        earlier.pNext = vk.ffi.addressof(later)
    return structures[0]


def _empty_features(name: str) -> Any:
    if name in features.NEWER_STRUCTURES:
        # Any structure of one feature has the right shape.
        return vk.VkPhysicalDeviceMaintenance4Features(sType=features.NEWER_STRUCTURES[name])
    return getattr(vk, f"VkPhysicalDevice{name}")()


def _flags_of(name: str, structure: Any) -> list[tuple[str, Any, str]]:
    """Each feature, with the structure and the field that hold it."""
    if name in features.NEWER_STRUCTURES:
        return [(features.STRUCTURES[name][2].partition("=")[0], structure, "maintenance4")]
    holder = getattr(structure, "features", structure)
    return [(field, holder, field) for field, _ in vk.ffi.typeof(holder).fields if field not in ("sType", "pNext")]


class Adapter:
    """A physical device."""

    def __init__(self, handle: Any) -> None:
        self.handle = handle
        self._properties = vk.vkGetPhysicalDeviceProperties(handle)
        self.name: str = self._properties.deviceName
        self.kind = _KINDS[self._properties.deviceType]
        self.limits = self._properties.limits
        self.version: int = min(self._properties.apiVersion & ~0xFFF, features.VULKAN_1_3)
        families = enumerate(vk.vkGetPhysicalDeviceQueueFamilyProperties(handle))
        computing = [index for index, family in families if family.queueFlags & vk.VK_QUEUE_COMPUTE_BIT]
        self.queue_family = computing[0] if computing else None
        self.extensions = {one.extensionName for one in vk.vkEnumerateDeviceExtensionProperties(handle, None)}
        self._devices: dict[frozenset[str], Device] = {}

    def properties(self, name: str) -> Any:
        structure = getattr(vk, f"VkPhysicalDevice{name}Properties")()
        whole = _linked([vk.VkPhysicalDeviceProperties2(), structure])
        vk.vkGetPhysicalDeviceProperties2(self.handle, whole)
        return structure

    def _is_core(self, structure: str) -> bool:
        since = features.STRUCTURES[structure][0]
        return since is not None and since <= self.version

    def _feature_structures(self) -> dict[str, Any]:
        structures = {
            name: _empty_features(name)
            for name, (_, extension, _) in features.STRUCTURES.items()
            if self._is_core(name) or extension in self.extensions
        }
        vk.vkGetPhysicalDeviceFeatures2(self.handle, _linked(list(structures.values())))
        return structures

    def open(self, demands: list[str], spirv_version: int) -> Device:
        if spirv_version > _SPIRV_VERSIONS[self.version >> 12 & 0x3FF]:
            raise Unsupported(f"{self.name} cannot run SPIR-V 1.{spirv_version >> 8 & 0xFF}")
        key = frozenset(demands)
        if key not in self._devices:
            self._devices[key] = self._open(demands)
        return self._devices[key]

    def _open(self, demands: list[str]) -> Device:
        structures = self._feature_structures()
        flags = [flag for name, structure in structures.items() for flag in _flags_of(name, structure)]
        present = {feature for feature, holder, field in flags if getattr(holder, field)}
        extensions = self.extensions & {"VK_KHR_portability_subset", "VK_KHR_shader_non_semantic_info"}
        wanted = set(features.WHERE_PRESENT)
        for demand in demands:
            needed = features.features_for(demand)
            if demand in features.EXTENSIONS:
                extensions.add(features.EXTENSIONS[demand])
                missing = sorted(extensions - self.extensions)
            elif demand in features.SUBGROUP_BITS:
                has_it = self.properties("Subgroup").supportedOperations & features.SUBGROUP_BITS[demand]
                missing = [] if has_it else ["these subgroup operations"]
            elif not needed:
                raise Unsupported(f"the Vulkan runner knows of no feature that enables the capability {demand}")
            else:
                missing = [feature for feature in needed if feature not in present]
            if missing:
                raise Unsupported(f"{self.name} lacks {missing[0]}, which {demand} needs")
            wanted.update(needed)
        for feature, holder, field in flags:
            setattr(holder, field, feature in wanted and feature in present)
        extensions.update(features.STRUCTURES[name][1] for name in structures if not self._is_core(name))
        queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=self.queue_family, pQueuePriorities=[1.0])
        description = vk.VkDeviceCreateInfo(
            pNext=structures["Features2"], pQueueCreateInfos=[queue], ppEnabledExtensionNames=sorted(extensions)
        )
        return Device(self, vk.vkCreateDevice(self.handle, description, None), "bufferDeviceAddress" in wanted)


class Allocation:
    """A buffer with memory of its own. `bytes` is None unless the host can see it."""

    def __init__(self, device: Device, size: int, is_on_host: bool) -> None:
        self.device, self.size = device, size
        usage = vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT
        usage |= vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
        flags = None
        if device.has_addresses:
            usage |= _USAGE_BY_ADDRESS
            flags = vk.VkMemoryAllocateFlagsInfo(flags=_ALLOCATE_WITH_ADDRESS)
        self.buffer = vk.vkCreateBuffer(device.handle, vk.VkBufferCreateInfo(size=size, usage=usage), None)
        needs = vk.vkGetBufferMemoryRequirements(device.handle, self.buffer)
        kind = device.memory_type(needs.memoryTypeBits, is_on_host)
        description = vk.VkMemoryAllocateInfo(pNext=flags, allocationSize=needs.size, memoryTypeIndex=kind)
        self.memory = vk.vkAllocateMemory(device.handle, description, None)
        vk.vkBindBufferMemory(device.handle, self.buffer, self.memory, 0)
        self.bytes: Any = vk.vkMapMemory(device.handle, self.memory, 0, size, 0) if is_on_host else None

    def address(self) -> int:
        description = vk.VkBufferDeviceAddressInfo(buffer=self.buffer)
        return int(vk.lib.vkGetBufferDeviceAddress(self.device.handle, vk.ffi.addressof(description)))

    def free(self) -> None:
        vk.vkDestroyBuffer(self.device.handle, self.buffer, None)
        vk.vkFreeMemory(self.device.handle, self.memory, None)


class Device:
    """A logical device, with the one command buffer and the memory that its kernels take turns to use."""

    def __init__(self, adapter: Adapter, handle: Any, has_addresses: bool) -> None:
        self.adapter, self.handle, self.has_addresses = adapter, handle, has_addresses
        self.lock = threading.Lock()
        self.queue = vk.vkGetDeviceQueue(handle, adapter.queue_family, 0)
        resettable = vk.VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT
        description = vk.VkCommandPoolCreateInfo(flags=resettable, queueFamilyIndex=adapter.queue_family)
        pool = vk.vkCreateCommandPool(handle, description, None)
        self._commands = vk.vkAllocateCommandBuffers(
            handle, vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
        )
        self.commands = self._commands[0]
        self._allocations: dict[bool, Allocation] = {}

    def memory_type(self, allowed: int, is_on_host: bool) -> int:
        visible = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
        # Reading results back from memory that the host does not cache is very slow.
        choices = [visible | vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT, visible]
        memory = vk.vkGetPhysicalDeviceMemoryProperties(self.adapter.handle)
        for wanted in choices if is_on_host else [vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0]:
            for index in range(memory.memoryTypeCount):
                if allowed >> index & 1 and memory.memoryTypes[index].propertyFlags & wanted == wanted:
                    return index
        raise Unsupported(f"{self.adapter.name} has no memory that the host can map")

    def allocation(self, size: int, is_on_host: bool) -> Allocation:
        """At least `size` bytes, kept from one call to the next unless they are far too many."""
        size = max(size, 1 << 20)
        kept = self._allocations.get(is_on_host)
        if kept is None or not size <= kept.size <= max(8 * size, 1 << 26):
            if kept:
                self._allocations.pop(is_on_host).free()
            kept = self._allocations[is_on_host] = Allocation(self, size, is_on_host)
        return kept
