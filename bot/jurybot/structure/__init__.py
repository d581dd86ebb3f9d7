"""A code base as it is written: its modules, their signatures and imports, and diagrams of them."""
