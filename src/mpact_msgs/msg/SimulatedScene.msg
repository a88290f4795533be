# The scene that the simulator has loaded, for those that draw it.

uint64 number       # counts the resets
uint64 seed
builtin_interfaces/Time stamp  # when it began
string description  # the fields of a scene file, as JSON
