"""Learning to rank moments."""
