"""Records, public JSON, settings, migrations and the default wiki conventions."""
