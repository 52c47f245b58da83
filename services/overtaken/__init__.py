"""Documents that chat has overtaken: their list, their suggested wordings, and what their owners decide."""
