"""What long training runs share: ranks, optimisers, checkpoints, progress and curves."""
