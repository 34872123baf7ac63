"""Comparing pictures with phrases, by SigLIP."""
