"""Helpers that every layer uses: messages for the user, safe file writes, and finding plug-in modules."""
