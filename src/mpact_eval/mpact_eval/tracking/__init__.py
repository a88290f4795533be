"""How well a policy follows motion clips in MuJoCo (docs/tracking-evaluation.md)."""
