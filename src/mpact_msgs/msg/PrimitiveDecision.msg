# What the predictor chose at one observation, and what else it considered.

std_msgs/Header header  # the observation's time; the frame is torso_link
string instruction      # empty for the state predictor
string side
geometry_msgs/Pose start  # the wrist as observed
float64 start_aperture_m
float64 squeeze_m         # how much further the fingers were told to close than they did
builtin_interfaces/Time image_stamp
Primitive primitive
HandEffect effect
float64 done_probability
bool done  # the task is over, and the primitive is not carried out

uint8[] candidate_codes  # the 90% set, likeliest first; those before the chosen one were out of reach

# By translation code.
float64[] candidate_probabilities
geometry_msgs/Vector3[] candidate_translations_m
