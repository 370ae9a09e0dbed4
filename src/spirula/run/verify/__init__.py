"""Checks an optimization by running the module before and after it on the same seeded inputs."""

from spirula.run.verify.verdict import Verdict, verify

__all__ = ["Verdict", "verify"]
