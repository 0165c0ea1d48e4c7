"""Posts and visits: from `files` or `topics`, through `kinds`, to a batch."""
