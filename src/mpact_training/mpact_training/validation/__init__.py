"""Following a clip in MuJoCo and scoring it: how training chooses, and evaluation measures."""
