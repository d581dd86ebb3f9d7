"""`docs`: an architecture overview and a page for each module, kept in step with the source."""
