"""Retraining: the training set, the host, the gate, and the versions that come of them."""
