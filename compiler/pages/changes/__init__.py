"""What changed in a period. The list of changes, the model's tool and the weekly digest all come from here."""
