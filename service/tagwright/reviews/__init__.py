"""What a person does with a review: start it, decide on papers, change its scheme, and look at it."""
