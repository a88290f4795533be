# What to tell the user about a sentence that was not understood. The notation is grammar.yaml's,
# and first=yes holds a sign to the start of the sentence. The first kind that shows is given.
kinds:
  - why: is a negation; say what to do
    instead: stop
    signs: |
      don't | dont | do not | not | never | no | without | avoid | except | can't | cannot | won't | shouldn't
  - why: is a command of its own, as in `mpact reset`
    instead: ""
    signs: |
      (reset|calibrate|status) first=yes
  - why: begins a question, and mpact only takes orders
    signs: |
      (what|what's|whats|where|where's|who|who's|why|how|which|whose) first=yes
      (is|are|was|were|did|does|have|has|should|do you|can i|when (is|are|did|will|do)) first=yes
  - why: sets a condition or a time, which the robot cannot check
    signs: |
      if | unless | until | till | when | whenever | as soon as | as long as | in case | provided | otherwise
      tomorrow | tonight | later | forever | every
  - why: asks for two things at once; join them with "then"
    signs: |
      while | whilst | at the same time | simultaneously | meanwhile | as you
  - why: asks for speech, and the robot has none
    instead: wave hello
    signs: |
      say (hello|hi|goodbye|bye)
  - why: leaves a choice open
    signs: |
      or | either | maybe | perhaps | something | anything | somewhere | anywhere
  - why: is no measure, since the robot's steps vary; give a distance
    instead: move forward 0.5 m
    signs: |
      (<count>|a|a few|some|several) [small|big|little] (step|steps|pace|paces)
  - why: is no measure; give a distance, an angle or a count
    signs: |
      a (bit|little|tad|smidge|few|lot) | slightly | several | closer | further | farther
  - why: asks for more than one thing; name each
    signs: |
      all [of] the | everything | both [of] the

examples:
  - walk forward 1 m
  - back up 50 cm
  - move 30 cm to the left
  - turn left 90 degrees
  - turn right 90 degrees
  - turn around
  - go to the kitchen
  - touch the red block
  - pick up the red block
  - put the red block in the tray
  - put it down
  - let go of it
  - raise your left arm
  - lower both arms
  - open your right hand
  - close your left hand
  - move your right hand up 10 cm
  - wave twice
  - take a bow
  - dance for 10 seconds
  - stop
