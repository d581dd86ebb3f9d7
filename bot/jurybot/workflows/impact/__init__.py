"""`impact`: which other projects a change would break."""
