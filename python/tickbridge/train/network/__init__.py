"""One behavior's networks. Each part of an actor computes its output, and writes itself as ONNX."""
