"""Video as it arrives: cameras, streams and pipes, followed from the newest frame under an operator's commands."""
