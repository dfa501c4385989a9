"""Raw text to relations: sentences, explicit connectives, and scoring against a corpus."""
