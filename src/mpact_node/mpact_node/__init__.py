"""What every mpact node shares: start-up, parameters, topics and message conversion."""
