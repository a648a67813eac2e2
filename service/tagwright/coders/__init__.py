"""Several coders: independent opinions, blind coding, agreement and consensus."""
