"""The commands. Each reads its flags, builds the parts, prints a result and returns an exit code."""
