"""Strict loopback stand-ins for the model vendors and GitHub: they refuse what the real services refuse."""
