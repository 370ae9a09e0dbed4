"""A compute pipeline on a Vulkan device. The driver gets the module's bytes untouched."""

from __future__ import annotations

import math
import time
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from spirula.ir.generated_enums import Decoration, StorageClass
from spirula.run.faults import Unsupported
from spirula.run.plan import Array, Launch, Plan, Slot
from spirula.run.vulkan.device import Adapter, Allocation, vk
from spirula.run.vulkan.features import demands_of
from spirula.spirv.layout import Layouts
from spirula.spirv.lift import lift
from spirula.spirv.reflect import UNIFORM_BUFFER, pointee_of, variable_uses

_COMPUTE = vk.VK_SHADER_STAGE_COMPUTE_BIT
_BIND_POINT = vk.VK_PIPELINE_BIND_POINT_COMPUTE
_ALIGNMENT = 256


def _descriptor_type(slot: Slot) -> int:
    is_uniform = slot.resources[0].kind == UNIFORM_BUFFER
    return int(vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER if is_uniform else vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER)


def _workgroup_bytes(plan: Plan) -> int:
    variables = [one for one in variable_uses(plan.entry.function) if one.type.storage == StorageClass.Workgroup]
    layouts = [Layouts().of(plan.specialization.type(pointee_of(variable))) for variable in variables]
    overlap = any(layout.type.decoration(Decoration.Block) for layout in layouts)
    sizes = [layout.size for layout in layouts]
    return max(sizes) if overlap else sum(sizes)


def _place(arrays: list[Array]) -> tuple[list[int], int]:
    """An offset for each array in one buffer, and its size. Arrays that overlap do so there too."""
    starts = [array.ctypes.data for array in arrays]
    offsets, size, host_end = [0] * len(arrays), 0, 0
    for index in sorted(range(len(arrays)), key=starts.__getitem__):
        if starts[index] >= host_end:
            size, host_end = -(-size // _ALIGNMENT) * _ALIGNMENT, starts[index]
        offsets[index] = size - (host_end - starts[index])
        growth = max(starts[index] + arrays[index].nbytes - host_end, 0)
        size, host_end = size + growth, host_end + growth
    return offsets, size + _ALIGNMENT


def _release(handle: Any, objects: list[tuple[Callable[..., None], Any]]) -> None:
    for destroy, made in reversed(objects):
        destroy(handle, made, None)


class VulkanRunner:
    def __init__(self, plan: Plan, adapter: Adapter) -> None:
        self.plan, self.adapter = plan, adapter
        self.is_staged = adapter.kind == "discrete"
        self.slots = [slot for slot in plan.slots for _ in range(slot.count)]
        self.push_bytes = plan.push_bytes
        self._check_limits()
        demands = demands_of(plan.module) + ["subgroup"] * self._must_ask_for_subgroup_size()
        self._objects: list[tuple[Callable[..., None], Any]] = []
        with self._errors():
            self.device = adapter.open(demands, plan.module.version)
            weakref.finalize(self, _release, self.device.handle, self._objects).atexit = False
            self._make_layout()
            data = plan.data or lift(plan.fresh_module())
            start = time.perf_counter()
            self._make_pipeline(data, "subgroup" in demands)
            self.creation_seconds = time.perf_counter() - start

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (vk.VkError, vk.VkException) as error:
            raise Unsupported(f"{self.adapter.name} reported {type(error).__name__}") from None

    def _within(self, what: str, amount: int, limit: int) -> None:
        if amount > limit:
            raise Unsupported(f"{what} is {amount}, and {self.adapter.name} allows {limit}")

    def _check_limits(self) -> None:
        plan, limits = self.plan, self.adapter.limits
        self._within("the workgroup size", math.prod(plan.group), limits.maxComputeWorkGroupInvocations)
        for axis, size in enumerate(plan.group):
            self._within(f"the workgroup size in {'xyz'[axis]}", size, limits.maxComputeWorkGroupSize[axis])
        self._within("the size of workgroup memory", _workgroup_bytes(plan), limits.maxComputeSharedMemorySize)
        self._within("the size of the push constants", self.push_bytes, limits.maxPushConstantsSize)
        self._within("the number of buffers", len(self.slots), limits.maxPerStageDescriptorStorageBuffers)
        for slot in plan.slots:
            self._within("a descriptor set's number", slot.set, limits.maxBoundDescriptorSets - 1)
            self._within("a binding's number", slot.binding, 0xFFFF)
        if plan.module.is_big_endian:
            raise Unsupported("Vulkan needs a module in the host's byte order")

    def _must_ask_for_subgroup_size(self) -> bool:
        size = self.plan.subgroup_size
        if size is None:
            return False
        control = self.adapter.properties("SubgroupSizeControl")
        usual = self.adapter.properties("Subgroup").subgroupSize
        least, most = control.minSubgroupSize or usual, control.maxSubgroupSize or usual
        if not least <= size <= most:
            raise Unsupported(f"{self.adapter.name} has subgroups of {least} to {most} invocations, not {size}")
        return bool(least != most)

    def _create(self, kind: str, **fields: object) -> Any:
        description = getattr(vk, f"Vk{kind}CreateInfo")(**fields)
        made = getattr(vk, f"vkCreate{kind}")(self.device.handle, description, None)
        self._objects.append((getattr(vk, f"vkDestroy{kind}"), made))
        return made

    def _make_layout(self) -> None:
        slots = self.plan.slots
        layouts = []
        for number in range(slots[-1].set + 1 if slots else 0):
            bindings = [
                vk.VkDescriptorSetLayoutBinding(slot.binding, _descriptor_type(slot), slot.count, _COMPUTE)
                for slot in slots
                if slot.set == number
            ]
            layouts.append(self._create("DescriptorSetLayout", pBindings=bindings))
        ranges = [vk.VkPushConstantRange(_COMPUTE, 0, self.push_bytes)] if self.push_bytes else []
        self.layout = self._create("PipelineLayout", pSetLayouts=layouts, pPushConstantRanges=ranges)
        self.sets = []
        if slots:
            sizes = [vk.VkDescriptorPoolSize(*pair) for pair in Counter(map(_descriptor_type, self.slots)).items()]
            pool = self._create("DescriptorPool", maxSets=len(layouts), pPoolSizes=sizes)
            description = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=layouts)
            self.sets = list(vk.vkAllocateDescriptorSets(self.device.handle, description))

    def _make_pipeline(self, data: bytes, asks_for_subgroup_size: bool) -> None:
        chosen, values, entries = self.plan.specialization.chosen, bytearray(), []
        for constant in {one.id: one for one in self.plan.interface.constants if one.id in chosen}.values():
            size = constant.type.width // 8 or 4
            entries.append(vk.VkSpecializationMapEntry(constant.id, len(values), size))
            values += chosen[constant.id].to_bytes(8, "little")
        specialization = vk.VkSpecializationInfo(
            pMapEntries=entries, dataSize=len(values), pData=vk.ffi.from_buffer(values)
        )
        subgroup = vk.VkPipelineShaderStageRequiredSubgroupSizeCreateInfo(requiredSubgroupSize=self.plan.subgroup_size)
        stage = vk.VkPipelineShaderStageCreateInfo(
            pNext=subgroup if asks_for_subgroup_size else None,
            stage=_COMPUTE,
            module=self._create("ShaderModule", codeSize=len(data), pCode=data),
            pName=self.plan.entry.name,
            pSpecializationInfo=specialization,
        )
        description = vk.VkComputePipelineCreateInfo(stage=stage, layout=self.layout)
        self.pipeline = vk.vkCreateComputePipelines(self.device.handle, None, 1, [description], None)[0]
        self._objects.append((vk.vkDestroyPipeline, self.pipeline))

    def run(self, launch: Launch) -> float:
        limits = self.adapter.limits
        for axis, count in enumerate(launch.groups):
            self._within(f"the number of workgroups in {'xyz'[axis]}", count, limits.maxComputeWorkGroupCount[axis])
        arrays = [one.reshape(-1).view("u1") for one in (*launch.buffers, *(one for _, one in launch.addressed))]
        offsets, size = _place(arrays)
        written = [index for index in range(len(arrays)) if index >= len(self.slots) or self.slots[index].is_written]
        with self.device.lock, self._errors():
            host = self.device.allocation(size, is_on_host=True)
            local = self.device.allocation(size, is_on_host=False) if self.is_staged else host
            mapped = np.frombuffer(host.bytes, "u1")
            for array, offset in zip(arrays, offsets, strict=True):
                mapped[offset : offset + len(array)] = array
            self._bind(local, arrays, offsets)
            for (at, _), offset in zip(launch.addressed, offsets[len(self.slots) :], strict=True):
                launch.push_constants[at : at + 8] = (local.address() + offset).to_bytes(8, "little")
            if self.is_staged:
                self._copy(host, local, [(0, size)])
            seconds = self._submit(lambda commands: self._record_dispatch(commands, launch))
            if self.is_staged:
                self._copy(local, host, [(offsets[index], len(arrays[index])) for index in written])
            for index in written:
                arrays[index][:] = mapped[offsets[index] : offsets[index] + len(arrays[index])]
        return seconds

    def _bind(self, memory: Allocation, arrays: list[Array], offsets: list[int]) -> None:
        limits, writes, first = self.adapter.limits, [], 0
        for slot in self.plan.slots:
            kind = "Uniform" if slot.resources[0].kind == UNIFORM_BUFFER else "Storage"
            alignment, most = (
                getattr(limits, f"min{kind}BufferOffsetAlignment"),
                getattr(limits, f"max{kind}BufferRange"),
            )
            ranges = []
            for array, offset in zip(arrays[first : first + slot.count], offsets[first:], strict=False):
                self._within(f"the size of {slot.name}", len(array), most)
                if offset % alignment:
                    raise Unsupported(f"{slot.name} overlaps another array, not a multiple of {alignment} bytes in")
                ranges.append(vk.VkDescriptorBufferInfo(memory.buffer, offset, max(len(array), 1)))
            first += slot.count
            writes.append(
                vk.VkWriteDescriptorSet(
                    dstSet=self.sets[slot.set],
                    dstBinding=slot.binding,
                    descriptorCount=slot.count,
                    descriptorType=_descriptor_type(slot),
                    pBufferInfo=ranges,
                )
            )
        if writes:
            vk.vkUpdateDescriptorSets(self.device.handle, len(writes), writes, 0, None)

    def _record_dispatch(self, commands: Any, launch: Launch) -> None:
        vk.vkCmdBindPipeline(commands, _BIND_POINT, self.pipeline)
        if self.sets:
            vk.vkCmdBindDescriptorSets(commands, _BIND_POINT, self.layout, 0, len(self.sets), self.sets, 0, None)
        if self.push_bytes:
            values = vk.ffi.from_buffer(launch.push_constants.ljust(self.push_bytes, b"\0"))
            vk.vkCmdPushConstants(commands, self.layout, _COMPUTE, 0, self.push_bytes, values)
        vk.vkCmdDispatch(commands, *launch.groups)

    def _copy(self, source: Allocation, target: Allocation, ranges: list[tuple[int, int]]) -> None:
        def record(commands: Any) -> None:
            for offset, size in ranges:
                if size:
                    vk.vkCmdCopyBuffer(
                        commands, source.buffer, target.buffer, 1, [vk.VkBufferCopy(offset, offset, size)]
                    )

        self._submit(record)

    def _submit(self, record: Callable[[Any], None]) -> float:
        """Run some commands, and make what they wrote visible to the host and to later ones."""
        commands, queue = self.device.commands, self.device.queue
        vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
        record(commands)
        accesses = vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT | vk.VK_ACCESS_HOST_READ_BIT
        barrier = vk.VkMemoryBarrier(srcAccessMask=vk.VK_ACCESS_MEMORY_WRITE_BIT, dstAccessMask=accesses)
        stages = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
        vk.vkCmdPipelineBarrier(
            commands, stages, stages | vk.VK_PIPELINE_STAGE_HOST_BIT, 0, 1, [barrier], 0, None, 0, None
        )
        vk.vkEndCommandBuffer(commands)
        submission = vk.VkSubmitInfo(pCommandBuffers=[commands])
        start = time.perf_counter()
        try:
            vk.vkQueueSubmit(queue, 1, vk.ffi.addressof(submission), None)
        finally:
            vk.vkQueueWaitIdle(queue)
        return time.perf_counter() - start
