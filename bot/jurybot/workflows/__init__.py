"""The steps and results of the built-in workflows, and how a workflow is set up and launched."""
