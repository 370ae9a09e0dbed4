"""Choosing the device that runs a plan. Each one's libraries load only when it is chosen."""

from __future__ import annotations

from spirula.errors import Error
from spirula.run.faults import Unsupported
from spirula.run.plan import Launch, Plan, Runner

DEVICES = ("auto", "cpu", "vulkan", "interpreter")


def runner_for(plan: Plan, device: str) -> Runner:
    kind, _, choice = str(device).partition(":")
    if kind == "vulkan":
        from spirula.run.vulkan.device import find_adapter
        from spirula.run.vulkan.runner import VulkanRunner

        return VulkanRunner(plan, find_adapter(choice))
    if device == "interpreter":
        from spirula.run.interpreter.runner import InterpreterRunner

        return InterpreterRunner(plan)
    if device == "cpu":
        from spirula.run.native.runner import NativeRunner

        return NativeRunner(plan)
    if device == "auto":
        gpu = _gpu_runner(plan)
        return _GpuOrProcessor(plan, gpu) if gpu else runner_for(plan, "cpu")
    raise Error(f"unknown device '{device}'; the devices are {', '.join(DEVICES)} and vulkan:NAME")


def _gpu_runner(plan: Plan) -> Runner | None:
    try:
        from spirula.run.vulkan.device import adapters
        from spirula.run.vulkan.runner import VulkanRunner
    except Unsupported:
        return None
    for adapter in adapters():
        if adapter.kind != "cpu":
            try:
                return VulkanRunner(plan, adapter)
            except Unsupported:
                continue
    return None


class _GpuOrProcessor:
    """A launch can pass a GPU's limits where the plan did not. A GPU that fails leaves the arrays as they were."""

    def __init__(self, plan: Plan, gpu: Runner) -> None:
        self.plan, self.gpu = plan, gpu
        self.processor: Runner | None = None

    def run(self, launch: Launch) -> float:
        try:
            return self.gpu.run(launch)
        except Unsupported:
            self.processor = self.processor or runner_for(self.plan, "cpu")
        return self.processor.run(launch)
