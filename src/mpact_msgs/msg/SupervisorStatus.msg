# Published when it changes, and every second. docs/safety.md explains the modes and faults.

builtin_interfaces/Time stamp
string mode          # idle, releasing, ramping, holding, standing, tracking, fading, damping or off
string[] faults      # latched until an operator clears them
string[] conditions  # the faults and warnings that hold now
string prompt        # what the operator should do next, if anything
string[] reading_names
float64[] readings
