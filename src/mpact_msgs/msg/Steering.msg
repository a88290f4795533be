# Amounts of named controls, or of the spectral directions d0 to d63.

string[] controls
float64[] amounts
