"""Encoding stretches of videos as one film."""
