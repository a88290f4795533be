# Published when it changes.

string STANDING=standing  # the supervisor's own tracker keeps the robot up
string TRACKING=tracking  # the tracker node's commands reach the motors
string DAMPING=damping    # balance is lost; the joints only resist motion

builtin_interfaces/Time stamp
string mode
string[] faults  # latched until an operator clears them
