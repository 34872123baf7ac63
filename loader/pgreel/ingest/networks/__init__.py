"""Turning published weights into ONNX graphs, and keeping those in the database."""
