"""The pgreel command: loading, the embedded server and the review page."""
