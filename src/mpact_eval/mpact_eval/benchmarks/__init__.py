"""Our time beside that of a peer or a baseline, in one run. docs/benchmarks.md has the figures."""
