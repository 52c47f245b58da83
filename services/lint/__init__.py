"""Finding what is wrong with a wiki, and mending what is safe to."""
