"""MPEG-7 color descriptors as the reference software (XM) computes them, and searching by them."""
