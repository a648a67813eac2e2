"""The llm engine: a language model reasons about a paper, then answers every field at once."""
