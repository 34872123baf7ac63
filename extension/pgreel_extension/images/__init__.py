"""Still images: decoding them, trimming their bars, and reading the part that an example marks."""
