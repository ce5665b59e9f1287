"""The embedded model: ONNX Runtime and NumPy, on the CPU, with no key."""
