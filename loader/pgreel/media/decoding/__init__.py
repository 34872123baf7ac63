"""Decoding a file into the frames and the sound that a player would give."""
