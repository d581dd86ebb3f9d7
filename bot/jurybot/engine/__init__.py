"""Runs a workflow: a graph of steps that exchange typed results."""
