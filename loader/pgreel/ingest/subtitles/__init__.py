"""Subtitles: the files beside a video, and their cues as lines of speech."""
