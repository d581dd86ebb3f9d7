"""The gateway that every model call passes through, and one adapter for each wire format."""
