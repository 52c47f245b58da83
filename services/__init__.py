"""What admins and compliance staff do. Each operation is written once, for the command, route and screen."""
