"""Citation spans in related-work sections, after CORWA (Li, Mandal and Ouyang, 2022)."""
