"""The host: one service that reads, serves and trains, and so decides who has the GPU."""
