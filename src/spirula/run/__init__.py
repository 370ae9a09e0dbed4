"""The three ways to run a module, and checking an optimization by running it."""
