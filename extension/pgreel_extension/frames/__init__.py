"""Frame signatures: where a still came from, and which raw footage an edit was cut from."""
