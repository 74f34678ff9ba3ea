"""The transformer encoder, its torch and ONNX backends, and its training."""
