"""The named passes that are not abilities of the engine. Each is a plain function of a module."""
