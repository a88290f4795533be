# Patterns of the language planner's training sentences. All are model-written.
# (a|b) is a choice, [a] may be left out, and {name} is one of the parts.
parts:
  walk: (walk|step|stroll|move|go|head|take (a few|some|several) steps|amble|pace|shuffle|start walking|keep
    walking|proceed|wander|tread|stride|walk slowly)
  jog: (jog|run|sprint|dash|trot|race|hurry|start running|keep jogging|rush|gallop|bolt|move (fast|quickly)|go
    (fast|quickly)|run slowly|scurry)
  forward: (forward|forwards|ahead|straight|straight ahead|onward|to the front|in a straight line|straight
    on|towards me)
  back: (backward|backwards|back|in reverse|to the rear|away backwards|behind you)
  left: (left|to the left|to your left|leftward|leftwards|sideways to the left|left sideways|over
    to the left|toward your left side|laterally left)
  right: (right|to the right|to your right|rightward|rightwards|sideways to the right|right sideways|over
    to the right|toward your right side|laterally right)
  arms: (your|both|both of your|the|both your) (arms|hands)
  do: (do|perform|show me|give me|let's see|try|start|practice|demonstrate)
polite: '[please|can you|could you|now|robot,|i want you to|go ahead and|would you|i''d like you
  to|time to|okay,|just|kindly] {} [please|now|for me|for a while|for a few seconds|right now|a bit]'
skills:
  stand:
  - (stand|stay|keep|hold|remain|be) (still|put|in place|where you are|motionless|upright|there|steady|idle)
  - (stand|stop|halt|freeze|wait|rest|relax|pause|idle|at ease|stand up|stand up straight|stand by|just
    stand)
  - (stop|quit|cease) (moving|walking|running|dancing|that|everything|all motion)
  - (do nothing|don't move|do not move|hold your position|come to a (stop|halt)|stand at (attention|rest))
  march:
  - (march|step|walk|stomp|tread|keep stepping|jog|run) (in place|on the spot|where you are|without
    (moving forward|going anywhere))
  - '[{do}] (high knees|a march|marching|some marching|knee lifts|a stationary march)'
  - (march|mark time|march like a soldier|(lift|raise) your knees [high] [one after the other])
  walk_forward:
  - '{walk} {forward}'
  - (walk|advance|take a (walk|stroll)|go for a (walk|stroll)|start walking|come here|walk on|come
    closer|walk normally|forward walk)
  walk_backward:
  - '{walk} {back}'
  - (back up|back away|back off|retreat|reverse|backward walk|do a backwards walk|withdraw) [slowly]
  walk_left:
  - '{walk} {left}'
  - (sidestep|side step|strafe|slide|scoot|sidle|crab walk|shift|edge) {left}
  - '[do a] left (sidestep|strafe|side walk)'
  walk_right:
  - '{walk} {right}'
  - (sidestep|side step|strafe|slide|scoot|sidle|crab walk|shift|edge) {right}
  - '[do a] right (sidestep|strafe|side walk)'
  jog_forward:
  - '{jog} {forward}'
  - (run|jog|sprint|go for a (run|jog)|start (jogging|running)|break into a (run|jog)|hurry up|forward
    jog|go jogging|run fast)
  jog_backward:
  - '{jog} {back}'
  - (backpedal [quickly]|(retreat|back up|reverse|back away) (fast|quickly|at a run|at speed)|backward
    (jog|run))
  jog_left:
  - '{jog} {left}'
  - (sidestep|strafe|shuffle|side shuffle) (quickly|fast|at a run) {left}
  - (quickly|rapidly) (sidestep|strafe|shuffle|move) {left}
  jog_right:
  - '{jog} {right}'
  - (sidestep|strafe|shuffle|side shuffle) (quickly|fast|at a run) {right}
  - (quickly|rapidly) (sidestep|strafe|shuffle|move) {right}
  turn_left:
  - (turn|rotate|spin|pivot|swivel|revolve|keep turning|turn around|face|wheel) (left|to the left|to
    your left|leftward|towards the left) [on the spot|in place]
  - (make|do|take) a left (turn|spin|rotation)
  - (turn|rotate|spin) (counterclockwise|anticlockwise|counter-clockwise) [in place]
  turn_right:
  - (turn|rotate|spin|pivot|swivel|revolve|keep turning|turn around|face|wheel) (right|to the right|to
    your right|rightward|towards the right) [on the spot|in place]
  - (make|do|take) a right (turn|spin|rotation)
  - (turn|rotate|spin) clockwise [in place]
  crouch_walk:
  - (sneak|creep|tiptoe|prowl|crouch walk|duck walk|skulk|slink) [{forward}|along|quietly]
  - (walk|move|advance|go forward|walk forward) (crouched|low|in a crouch|while crouching|with bent
    knees|stealthily|hunched down|staying low|like a (thief|ninja))
  - (crouch|stay low|get low|duck) and (walk|move forward|advance)
  squat:
  - '{do} (a squat|squats|some squats|deep knee bends|knee bends|air squats|a few squats)'
  - (squat|crouch|bob|duck|hunker) [down|up and down|down and up|down low]
  - (bend your knees|lower your (hips|body)) [deeply|and (stand|come back) up|and rise]
  bow:
  - (bow|take a bow|bow down|make a bow|give a bow|do a bow) [politely|deeply|to (me|the audience|the
    guests)|in respect]
  - (bend|lean|stoop) (forward|over|at the waist|forward at the hips) [politely|in greeting]
  - (greet me|show respect|say thanks) (with a bow|by bowing)
  wave_left:
  - (wave|wave hello|wave goodbye|say (hi|hello|bye)|greet (me|them|us)|give a wave|wave at me) (with|using)
    (your|the) left (hand|arm)
  - (wave|shake|waggle|raise and wave) (your|the) left (hand|arm)
  - '[do a] left (hand|handed|arm) wave'
  wave_right:
  - (wave|wave hello|wave goodbye|say (hi|hello|bye)|greet (me|them|us)|give a wave|wave at me) (with|using)
    (your|the) right (hand|arm)
  - (wave|shake|waggle|raise and wave) (your|the) right (hand|arm)
  - '[do a] right (hand|handed|arm) wave'
  - (wave|wave (hello|goodbye|hi)|say (hi|hello|goodbye)|greet me|give me a wave|wave your hand|wave
    (at|to) (me|everyone|the crowd))
  cheer:
  - (cheer|celebrate|rejoice|hooray|hands up|arms up|do a victory (pose|cheer)|celebrate (a win|victory|a
    goal)|cheer for (me|the team)|show your joy|reach for the sky)
  - (raise|lift|put|throw|pump|hold) {arms} (up|overhead|in the air|above your head|high|over your
    head) [in triumph|in celebration]
  - (raise|lift) {arms}
  point:
  - point [your (finger|arm|hand)] [{forward}|at (me|that|it|something ahead)|over there|in front
    of you|the way]
  - (show|indicate) (me the way|the direction|what is ahead)
  - (extend|stretch out|aim|hold out) (one|an|your right) arm {forward}
  flap:
  - (flap|flap your (arms|wings)|fly|beat your wings|move your arms up and down|flutter) [like (a
    bird|wings|a chicken|an eagle)]
  - (pretend to|act like you can|try to) fly
  - (be|imitate|act like|pretend to be) a bird
  - (spread|stretch|swing) {arms} (out|sideways|wide|to the sides)
  twist:
  - (twist|rotate|swivel|turn|swing) (your|the|at the) (torso|waist|upper body|trunk|shoulders|chest|spine)
    [(from side to side|back and forth|left and right|both ways)]
  - '[{do}] (torso twists|trunk rotations|a twist|waist twists|twists|twist)'
  side_bend:
  - (bend|lean|tilt|sway|rock|stretch) [your (torso|body|upper body)] (sideways|from side to side|side
    to side|to (each|either) side|left and right|to both sides|laterally)
  - '[{do}] (side bends|a side stretch|lateral bends|a side bend|side stretches)'
  - stretch your (sides|flanks|obliques)
  boxing:
  - (box|punch|spar|fight|shadow box|shadowbox|jab|punch the air|put up your (fists|dukes)|fight
    like a boxer|be a boxer|jab and (cross|hook))
  - '{do} [some] (boxing|shadow boxing|punches|jabs|boxing moves|sparring|uppercuts)'
  - throw [some|a few] (punches|jabs|hooks|a punch|a combination)
  wipe_window:
  - (wipe|wash|clean|scrub|polish|rub|dust|wipe down) (the|a|an imaginary) (window|windows|glass|mirror|wall|whiteboard|window
    pane)
  - '[{do}] (window (cleaning|washing)|a wiping motion)'
  - (act like|be) a window (cleaner|washer)
  karate:
  - '[{do}] [some|your] (karate|martial arts|kung fu|kata|karate chops|karate moves|hand chops|a
    karate chop|martial arts moves)'
  - (chop|strike|slice) (the air|with your hands|like a (karate master|black belt|martial artist))
  dance_disco:
  - '[{do}] [some|the|a] disco [dance|moves|dancing]'
  - dance (disco|the disco|to disco [music]|like (it's|in) the (seventies|70s)|saturday night fever|disco
    style)
  - (boogie|get your disco on|hit the disco floor)
  dance_step_touch:
  - '[{do}] [the|a] (step touch|two step|step-touch|step and tap|side to side step) [dance|move]'
  - dance [the step touch|a two step|a little|a bit|to the (music|beat)|side to side]
  - '{do} (a dance|some dancing|your dance moves)'
  - (bust a move|groove)
  dance_dad:
  - '[{do}] [the|a|some|your best] (dad|dad''s|daddy|awkward dad|embarrassing|goofy|cheesy) (dance|dancing|moves)'
  - dance (like (a|my|an embarrassing|someone's) (dad|father|uncle) [at a wedding]|awkwardly|badly)
  dance_wiggle:
  - '[{do}] [the|a|some] (wiggle|wiggly|shimmy|wiggling) [dance|moves]'
  - (wiggle|shake|shimmy|wriggle|jiggle) [your (hips|body|booty)|it|around|to the music]
unknown:
- (do|perform|try) (a backflip|a cartwheel|a handstand|push-ups|sit-ups|a somersault|the splits|my
  homework|yoga|the laundry|a pull-up|the dishes|a plank)
- (sit down|lie down|kneel|crawl|roll over|jump|hop|leap|swim|climb|kick|fall over|clap|whistle|sing|sleep|nod|salute)
  [on the (floor|chair)|the (stairs|ladder|ball)|high|twice|over it]
- (don't|do not|never) (walk|run|dance|jog|turn|wave|squat|bow|box|march) [forward|left|right|back|yet]
- (what|who|where|when|why|how) (is|are|was|did|does) (the|my|your|that) (weather|capital|name|battery|president|answer|meeting|train|password|movie|score|price)
  [today|of france|called|go|work]
- (open|close|fetch|bring me|pick up|carry|buy|order|find|paint|fix|cook|read|write|send|play|book|call|translate|print|water|charge)
  (the|a|my|some) (door|bottle|book|pizza|email|music|flight|phone|report|plants|box|dinner|keys|car|letter|song)
- (turn|switch) (on|off|up|down) the (lights|radio|oven|volume|heating|tv)
- (run|start|stop|check|update|restart) the (tests|program|dishwasher|server|numbers|software|timer|script)
- (the|my|our|this|a) (cat|economy|sky|coffee|neighbour|river|computer|train|stock market|soup|garden|film|teacher)
  (is|was|looks|seems|became) (blue|late|cold|broken|wonderful|boring|expensive|asleep|on the left|right|moving
  forward)
- (i|we|she|they|he) (like|love|hate|bought|lost|saw|need|forgot|left|studied) (apples|a new car|mathematics|the
  keys|an umbrella|paris|the meeting|jazz|my wallet|history)
- (tell me|explain|describe|summarize|teach me) (a story|a joke|gravity|the news|quantum physics|this
  article|about rome|the rules of chess)
- (two plus two|lorem ipsum dolor|banana|qwerty|blah blah|12345|yes|no|maybe|okay|thanks a lot|happy
  birthday|good night|that's right|nothing left|sorry|set an alarm|remind me later)
