"""Changing a review's scheme without losing what people have decided."""
