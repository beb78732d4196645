"""The statistics of the usable-speech measures, and ways of pooling their opinions."""
