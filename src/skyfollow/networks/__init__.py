"""PyTorch modules: the parts of both papers, the networks made of them, and their export."""
