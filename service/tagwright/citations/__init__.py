"""Citation spans in a review: who describes which paper how, and related-work drafts."""
