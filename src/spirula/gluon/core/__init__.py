"""Core, its optimizer, and Python bytecode."""
