# What a walking robot must keep away from: x, y and z of each point, in odom.

builtin_interfaces/Time stamp
float32[] obstacles_m
float32[] drops_m  # where the floor is missing
