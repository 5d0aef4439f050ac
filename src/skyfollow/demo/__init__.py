"""An aerial scene of skyfollow's own drawing, and the demonstration that tracks it."""
