"""What the database knows of each team's repo."""
