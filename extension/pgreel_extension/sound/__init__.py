"""The loudness and spectrum of sound, and the indoor/outdoor classifier that uses them."""
