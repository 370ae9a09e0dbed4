"""The optimizer: one simplifying builder, the passes and the recipes."""
