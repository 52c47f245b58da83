"""Whether a sentence's figures, dates, names and negation agree with its evidence."""
