"""Whole jobs: targets followed through a recording into files, for one video or many."""
