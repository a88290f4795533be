# What the tracker node can be asked for.

string[] skills
string[] controls
float64[] lowest  # the safe range of each control
float64[] highest
