# Who has each part of the body. Published when it changes.
string base             # the command that has it, or empty
string left_arm
string right_arm
string playing          # the skill that is playing, or "driving"; empty while it stands still
Steering steer          # the amounts that apply
string refusal          # why velocity commands are being ignored, while they are
string[] ended_owners   # the latest claims to have ended,
string[] ended_reasons  # and why
