"""skyfollow in the shapes that other software expects. Each module imports only the package that it adapts to."""
