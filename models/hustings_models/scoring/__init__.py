"""How good an estimate is, where the answer is known."""
