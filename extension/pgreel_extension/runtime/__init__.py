"""Infrastructure for the algorithms: errors, compiled loops, threads and neural network sessions."""
