# A parameter file, for --params-file or params_file:=. docs/ros-interface.md lists every parameter.
/**:
  ros__parameters:
    hands: dex3
    # The head camera in torso_link: x, y, z, roll, pitch, yaw.
    camera_mount: [0.0576235, 0.01753, 0.42987, 0.0, 0.8307767, 0.0]

ik:
  ros__parameters:
    # From the floor under the pelvis at the start: low x, y, z, then high x, y, z.
    table_m: [0.20, -0.55, 0.77, 0.80, 0.55, 0.80]
    hand_speed_m_s: 0.3
