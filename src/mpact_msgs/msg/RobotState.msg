# The robot every 20 ms, from its own sensors.
# Joint arrays hold the 29 body joints in the SDK's order, then the 14 Dex3 joints (docs/ros-interface.md).

builtin_interfaces/Time stamp
float64[4] pelvis_quat_wxyz   # in the odom frame
float64[3] gyro_rad_s         # in the pelvis frame
float64[3] acceleration_m_s2  # in the pelvis frame, +g upward at rest
float64[43] joint_rad
float64[43] joint_rad_s
float64[43] joint_nm
float64[3] pelvis_position_m  # leg odometry, in the odom frame
float64[43] last_target_rad   # what the motors were last given
bool following                # whether the supervisor is passing on the tracker's commands
float64[3] remote_sticks      # forward, left and turn, from -1 to 1, while R1 is held
