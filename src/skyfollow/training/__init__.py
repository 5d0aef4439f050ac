"""Data sets, scene synthesis, losses and the training loop."""
