"""Learning a task from a few demonstrations, by the things that their frames show. No torch."""
