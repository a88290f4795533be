# A recording as tokens.

string decoder            # the id of the decoder bundle that they were made for
string side
geometry_msgs/Pose start  # the wrist, in torso_link
float64 start_aperture_m  # NaN leaves the fingers alone throughout
Primitive[] primitives    # at most 2000
