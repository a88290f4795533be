# Joint targets in RobotState's order. They expire 40 ms after the state that they answer.

builtin_interfaces/Time stamp  # that state's stamp
float64[] target_rad           # 43 values; not a fixed array, so that a wrong length is seen and refused
float64[] gains                # empty for the tracker's own; else kp, then kd, of the 29 body joints
