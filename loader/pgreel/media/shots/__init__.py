"""Dividing a video into shots, and choosing the keyframes of each."""
