"""What the models get to see, chosen by code, and the checks that need no model."""
