"""The loop: watch, read, code, write, harvest, learn. Every step is safe to run twice."""
