"""Count, score and seal: pure, and driven by event time."""
