"""A checkpoint as ONNX, to run without torch."""
