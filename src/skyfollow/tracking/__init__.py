"""The tracking loop and its parts. NumPy and OpenCV only."""
