"""Loading: from paths on a command line to rows."""
