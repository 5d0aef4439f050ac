"""Video in and out, track files and drawing."""
