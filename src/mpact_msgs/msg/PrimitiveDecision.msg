# What the predictor chose at one observation, and what else it considered.

std_msgs/Header header  # the observation's time; the frame is torso_link
string instruction
string side
geometry_msgs/Pose start  # the wrist as observed
float64 start_aperture_m
builtin_interfaces/Time image_stamp
Primitive primitive
HandEffect effect
float64 done_probability
bool done  # the task is over, and the primitive is not carried out

# By translation code.
float64[] candidate_probabilities
geometry_msgs/Vector3[] candidate_translations_m
