"""Tasks in closed loop: sentences through `Robot.do`, scored by the simulator's referee."""
