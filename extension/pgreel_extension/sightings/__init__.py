"""Deciding in which keyframes a topic is seen. docs/internals/screen_time.md describes the method."""
