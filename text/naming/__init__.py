"""How a text names things: key phrases, proper names, acronyms and former names."""
