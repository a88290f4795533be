# One thing on a surface, on another thing, or in a container.
int32 id             # from 1; the same from look to look
string name          # the likeliest household name; empty until a look has asked for names
geometry_msgs/Point centre_m
float32[] points_m   # x, y, z, x, y, z and so on: the sides that the camera saw
float64 base_m       # the height of what it stands on
int32[4] box_px      # x0, y0, x1, y1
int32 support_id     # the object that it is in or on, or 0
bool is_hidden       # remembered, while an arm is in the way or it is out of view
bool is_measured     # false where depth failed, as on glass

float32[] opening_m  # a container's opening as x, y, x, y and so on; else empty
float64 floor_m
float64 rim_m
