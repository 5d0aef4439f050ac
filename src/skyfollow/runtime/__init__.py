"""A model file as something to call: ONNX Runtime, devices, crops and the shipped weights."""
