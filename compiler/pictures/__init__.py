"""Has a model describe the pictures in documents."""
