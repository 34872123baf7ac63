"""Grouping the consecutive shots of a video into scenes."""
