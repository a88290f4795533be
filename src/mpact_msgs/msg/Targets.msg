# Streamed targets of any parts of the body, for now or for a short time. See docs/streaming.md.
std_msgs/Header header  # the wrists' frame, and the start by the robot's clock or zero for now
string sender           # any name; in CLIENT/NAME, CLIENT must beat on client_heartbeat
uint32 serial           # any count of the sender's own, which its statuses give back
bool end                # end this sender's stream, and ignore the rest
float64[] times_s       # of each row, from the start; empty for one row
string[] names          # such as left_position_m, right_quat_wxyz, velocity or height_m
float64[] values        # all rows of the first name, then all rows of the next
