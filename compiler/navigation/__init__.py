"""A wiki's front page and areas, laid out in one way for the web app, the API, exports and git."""
