# Where the robot stands at the two tables of the scene `errand`.
desk: {x_m: 1.2, y_m: 0.0, yaw_deg: 0}
shelf: {x_m: 0.0, y_m: 1.9, yaw_deg: 90}
