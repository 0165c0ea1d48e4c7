"""From polls to shares with their errors, and from those to chances."""
