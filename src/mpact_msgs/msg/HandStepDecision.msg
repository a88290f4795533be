# All that the predictor of touch, pick and place read for one primitive, and what was chosen.

std_msgs/Header header  # the frame is torso_link
string side
string verb     # touch, pick or place
bool has_acted  # whether the hand has gripped, let go or touched
geometry_msgs/Pose hand
float64 hand_aperture_m
geometry_msgs/Pose contact  # the wrist where it grips, lets go or touches
float64 contact_aperture_m
geometry_msgs/Vector3 before_m  # from the contact to where the approach begins
geometry_msgs/Vector3 after_m   # from the contact to where the departure ends

Primitive primitive
geometry_msgs/Vector3 translation_m
