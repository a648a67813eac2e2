"""What a decision means: verdicts, the state of a field and of a paper, and the tag rules. No input or output."""
