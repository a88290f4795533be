# What the tracker followed when it answered the state with this stamp.

builtin_interfaces/Time stamp
float64[550] frames  # 11 rows, from now to 0.2 s ahead: pelvis position, wxyz, and the 43 joints
float32[64] skill    # what the tracker was given
string source        # the skill that is playing, or "driving"; empty while it follows the frames alone
