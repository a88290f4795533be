# One step of a choreography: switch the skill, steer, or both.

float64 at_s              # from the choreography's start
string skill              # empty leaves the skill as it is
string mix                # a second library skill to blend in
float64 weight 0.5        # the share of mix
float64 transition_s      # zero: as long as the change needs. Only between gaits can it be less
Steering steer
