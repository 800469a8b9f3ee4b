"""Moving from `bd`, living beside it, and going back."""
