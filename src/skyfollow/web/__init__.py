"""The page of `skyfollow ui`, and the server behind it."""
