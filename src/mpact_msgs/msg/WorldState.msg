# The simulator's ground truth, for its camera, for viewers and for scoring. No controller reads it.

builtin_interfaces/Time stamp
float64[] qpos          # MuJoCo's coordinates of the whole scene
string[] touched        # the colours of the blocks that the robot has touched so far
string[] held           # those that are now in the hand, 50 mm above the table
string[] placed         # those that were held, and now rest in the tray
bool fell
bool paused             # lock step has reached the time set by sim/run_until
