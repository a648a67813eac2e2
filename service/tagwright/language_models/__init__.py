"""Use cases for a language model: connecting one, trying it, its cost, and its second look at checked papers."""
