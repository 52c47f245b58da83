"""Who is calling: API tokens, browser sessions, sign-in links and single sign-on."""
