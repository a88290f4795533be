# The simulator's ground truth, for its camera, for viewers and for scoring. No controller reads it.

builtin_interfaces/Time stamp
uint64 scene_number     # that of the SimulatedScene to which it belongs
float64[] qpos          # MuJoCo's coordinates of the whole scene
string[] touched        # the names of the loose objects that the robot has touched so far
string[] held           # those that are now in the hand, 50 mm above the table
string[] placed         # those that were lifted, and now rest in or on another
bool fell
bool paused             # lock step has reached the time set by sim/run_until
