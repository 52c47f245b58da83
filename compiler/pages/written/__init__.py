"""Shows the articles that a model wrote, for as long as what they rest on stands."""
