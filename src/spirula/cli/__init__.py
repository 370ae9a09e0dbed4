"""Arguments, files, progress and exit codes. No compiler logic."""
