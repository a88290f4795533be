# How far an instruction has come.
string command      # the instruction, or what stood in for it
string steps        # what it means, as a JSON list
uint32 steps_done
string left_holds   # the name of what each hand holds, or empty
string right_holds
bool is_over
bool success
string reason       # how it ended
