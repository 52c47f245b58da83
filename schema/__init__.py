"""The rules: records, settings, migrations and the default wiki conventions."""
