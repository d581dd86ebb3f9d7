"""The steps of a review, one module for each round."""
