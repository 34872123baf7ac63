"""Speed, memory and accuracy beside a peer. Run `python -m benchmarks [NAME...]`."""
