"""Learning from corrections: reasoning traces, SFT, DAPO and the GPU host. Importing it needs no torch."""
