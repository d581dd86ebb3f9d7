"""Git: a parsed change, and read-only trees."""
