# The net change of a hand over one primitive.

geometry_msgs/Vector3 translation_m  # in the torso's axes
geometry_msgs/Vector3 rotation_rad   # a rotation vector, in the wrist's own axes at the start
float64 aperture_m
