"""Training of LoRA adapters for the llm engine."""
