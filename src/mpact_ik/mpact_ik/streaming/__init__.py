"""Following streamed targets: when each is meant, how an arm gets there, and who has the body."""
