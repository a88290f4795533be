# How a stream of targets is going. Sent when it changes.
string sender         # "topics" for the standard messages
uint32 number         # rises with each new stream; 0 if the first targets were refused
uint32 serial         # of the last Targets that this stream heard
bool is_over
bool success          # it ended because its targets ceased
string reason
string[] hindered     # left_arm, right_arm, base or targets
string[] hindrances   # why, for each
