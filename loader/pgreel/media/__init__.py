"""Decoding and encoding: files in, normalized frames, shots and keyframes out."""
