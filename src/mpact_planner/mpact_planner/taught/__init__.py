"""Tasks that a user has taught: their files, and carrying them out among located things."""
