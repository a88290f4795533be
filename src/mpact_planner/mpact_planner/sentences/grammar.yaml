# The phrases that mpact understands. All are model-written.
#
# Each line of a part is one way to say it, and an indented line continues the one before.
#   (a|b)  a choice       [a]  may be left out       a*  any number of times
#   {part}  another part  <field> or <field:reader>  a quantity or a name    field=value  a tag
# meaning.py turns the fields of each clause into steps.

# The sentence

opening: |
  ({greeting}|{courtesy}|{lead_in}|{to_begin}|{mark})* [{order_word}]
closing: |
  ({thanks}|{mark}|{tag_question}|afterwards|afterward|after that|next|too)* [? asks=yes (?|{thanks}|{mark})*]
joint: |
  {thanks}* {link} ({link}|{courtesy}|{lead_in})*
  [,] (before [you]|prior to) order=before
  [,] (after [you]|but first [,]) order=after
order_word: |
  after [you] order=first
  before [you] order=last
link: |
  {mark} | and | then | next | finally | lastly | afterwards | afterward | after that | after this
  followed by | following that | and also | subsequently | after which | to finish | last | second | third
  (when|once) [you're|you are] (done|finished) | (finish|end) (by|with)
  (when|once) (you get|you're|you are) there | once there | from there
mark: |
  , | . | ! | ; | :
greeting: |
  hey [there] | hi [there] | hello | ok | okay | alright | all right | yo | um | uh
  (right|so|well|listen|great|good|nice|perfect|thanks|thank you|good job|well done) (,|.|!)
  good (morning|afternoon|evening) | excuse me | now then | {robot}
robot: |
  robot | g 1 | mpact | buddy | mate | love | dear | pal | friend | bot | dude
courtesy: |
  please | pls | plz | kindly | just | now | simply
  (can|could|would|will) (you|u) [possibly|maybe|perhaps] request=yes
  (would|do) you mind request=yes
  do you think you could request=yes
  (would you be able|would you be so kind as|would you be kind enough|is it possible for you) to request=yes
  (how about [you]|why don't you) request=yes
  i (want|need|would like|would love) you to | (i'd|id) (like|love) [for] you to
  i (wonder|was wondering) if you could | if you (could|would) | (it would|it'd) be (great|nice) if you could
  (i'd|i would) (like|love) to see you | let me see you | let's see you
  (may|can|could) i (ask|get) you to request=yes | (can|could|may) i (have|see|get) request=yes | why not request=yes
  be so kind as to | if you (don't|wouldn't) mind | your (task|job) is to
  do me a (favor|favour) [and] | be a dear and
lead_in: |
  go (ahead|on) (and|,) | come on | let's | lets | [it's] time to | try (to|and) | start | begin | then | next | and
  you (should|need to|have to|must|can now|may now) | also
to_begin: |
  first [of all|off] | firstly | (start|begin) [off] (by|with) | to (start|begin) [with]
thanks: |
  please | pls | plz | thanks [a lot] | thank you [very much|so much] | thx | ty | cheers | , {robot}
  robot addressed=yes
  for (me|us) | now | right (now|away) | immediately | at once | asap
  if you (would|please|don't mind|could|can) | when (you're|you are) ready
tag_question: |
  (will|would|could|can) you request=yes
  , (ok|okay) request=yes

clause: |
  {order} [first first=yes]
order: |
  {stop} do=stop
  {travel} do=travel
  {turn} do=turn
  {go} do=go
  [{hand_first}] {handling}
  {arm} do=arm
  [{hand_first}] {skill} do=skill
  [{do}] [the|a|my|your] <name:own_skill> [skill|motion|move] {skill_detail}* do=skill
  <times:count> [x] <name:own_skill> do=skill
  [{do}] [the|my] <name:own_task> [task] [{times}] do=task
  {fragment} do=fragment

# Quantities and directions

about: |
  about | around | roughly | approximately | approx | exactly | precisely | just | only | another | a further | ~
distance: |
  [by|for|a distance of] [{about}] <distance> [or so|more|further|farther]
angle: |
  [by|through|of] [{about}] (<angle>|{part_turn}) [or so|more]
part_turn: |
  ([a|one] quarter|[a] 1/4) [of a] {revolution} turns=0.25
  (half [of] a|[a|one] half|[a] 1/2) {revolution} turns=0.5
  (three quarters of a|a three quarter) {revolution} turns=0.75
  (an|one) eighth [of a] {revolution} turns=0.125
  [in] ([a|one] (full|complete|whole)|one) {revolution} turns=1
  <turns:count> (full|complete|whole) (turns|circles|rotations|revolutions)
  a right angle turns=0.25
revolution: |
  turn | circle | rotation | revolution | spin
duration: |
  [for] [{about}|the next] <seconds> [or so|straight]
awhile: |
  for a (while|little while|moment|few seconds) awhile=yes
times: |
  once times=1 | twice times=2 | thrice times=3
  [exactly] <times:count> [more] (times|time|x|reps|repetitions) [in a row]
  x <times:count>
  (once more|a single time) times=1
forward: |
  (forward|forwards|fwd|ahead loose_way=yes|straight [ahead|forward|forwards|on]|onward|onwards|frontwards) way=forward
  in a straight line way=forward
backward: |
  [straight] (back loose_way=yes|backward|backwards|rearward|rearwards|in reverse [gear]) way=back
sideways: |
  [over|off|out] [(to|toward|towards) [the|your]] (left way=left|right way=right)
  [over|off] (to|toward|towards) (the|your) (left way=left|right way=right) [hand] side
  (leftward|leftwards) way=left | (rightward|rightwards) way=right
way: |
  [directly] ({forward}|{backward}|{sideways})
  in the (forward way=forward|(backward|reverse) way=back) direction
gently: |
  carefully | gently | lightly | slowly | softly | safely | smoothly | steadily | cautiously | nice and (slow|slowly|easy)
in_place: |
  in place | on the spot | where you (are|stand) | in (one|the same) (place|spot)
  without (moving forward|going anywhere|travelling|traveling|leaving your spot)

# Stopping, walking and turning

stop: |
  {halt} ({halt}|[right] there|dead|in your tracks|it|that|everything|completely|{in_place})*
  (stop|quit|cease) (it|that|moving|walking|running|jogging|dancing|turning|waving|marching|spinning)
  (stop|cease|halt|end|cancel|abort) [all] (motion|movement|movements)
  (stop|quit) (what|whatever) (you're|you are) doing
  (cancel|abort|stop) (that|everything|the (task|motion|mission)) retracts=yes
  (hold|stay|keep|remain|be) (still|put|motionless|in place|[right] there|[right|exactly] (where|as) you are)
  hold [your] position | no more moving | (cut it out|knock it off)
  (hold (it [right there]|on|up|everything)|[that's] enough) retracts=yes
  come to a [complete|full] (stop|halt|standstill) | (emergency|full|all|e) stop | stand down
halt: |
  stop | halt | freeze | cease | stay | (abort|cancel|whoa|pause|wait) retracts=yes

travel: |
  [{gently}|(quickly|rapidly) hurry=yes] {travel_verb} {travel_detail}*
  a fast sideways jog {sideways} gait=jog | pick up the pace and run {forward} gait=jog
  (keep your head down and sneak {forward}|creep up on someone way=forward) gait=sneak
  (take|go for) a [leisurely|little] (walk|stroll) usual=forward {travel_detail}*
  (go for|break into|set off at|take) a (run|jog) gait=jog usual=forward {travel_detail}*
  [{do} a] {sideways} (sidestep|strafe|side walk) {travel_detail}*
  ((backup|withdraw|get back|pull back) way=back|(proceed|continue) way=forward) {distance}
  (take|make) [a|an|one] <distance> (step|sidestep axis=side) {travel_detail}*
  [do a] {way} (walk|jog gait=jog|run gait=jog) [{duration}]
  do (a|the) crouch walk gait=sneak usual=forward {travel_detail}*
  put one foot in front of the other way=forward
travel_verb: |
  [keep] (walk|stroll|amble|stride) usual=forward
  (go|head|come|travel|drive|proceed|continue|make your way|take yourself|keep going) loose_verb=yes
  (move|shift) any_part=yes | move yourself | keep moving | go walking | pace | tread | wander
  step | scoot | slide | shuffle | edge | ease | inch | translate | scooch | nudge
  advance way=forward
  (back (up|it up|off|away)|reverse|retreat|backpedal|step away|(walk|move) away backwards) way=back
  (sidestep|side step|strafe|sidle|crab [walk]|side shuffle) axis=side
  [keep] (jog|run|sprint|trot|go (running|jogging)) gait=jog usual=forward
  (dash|race|(hurry|rush) loose_verb=yes|gallop|bolt|scurry|scamper|dart|jog away) gait=jog
  [keep] (sneak|creep|tiptoe|prowl|skulk|slink|crouch walk|duck walk) gait=sneak usual=forward
  (crouch|stay low|get low|duck) and (walk|advance) gait=sneak usual=forward
travel_detail: |
  [,] ({way}|{distance}|{duration}|{times}|{gently}|again|at a walking pace|normally)
  (sideways|laterally|to the side) axis=side
  (quickly|fast|rapidly) hurry=yes | (at a run|at speed) gait=jog
  (crouched [down]|low|in a (crouch|low stance)|while crouching|with bent knees|stealthily) gait=sneak
  (quietly|like a thief) gait=sneak
  {awhile} | along | over | like a ninja gait=sneak | as if you were late hurry=yes

turn: |
  [{gently}] [keep] {turn_verb} {turn_detail}*
  (make|do|take|perform|execute) (a|an) [<angle>] [{turn_way} [hand]] (turn|rotation|spin|pivot) {turn_detail}*
  [make|do|take|perform|execute] {part_turn} {turn_detail}*
  (swing|veer|face|bear) ({turn_way} {angle}|{angle} {turn_way})
  (make|do|take) (a|an) <angle> {turn_way}
  (circle|swing (round|around) to face) {sideways} [{in_place}]
  (do|make|pull|turn|spin) a [full] <angle:bare_angle> [turn|spin] {turn_detail}*
  ([do an] about (face|turn)|(make|do) a u turn) turns=0.5 {turn_detail}*
  [turn (to|and)|turn around (to|and)] face (the (other|opposite) (way|direction)|backwards|backward) turns=0.5
turn_verb: |
  (turn|rotate|pivot|swivel|revolve|yaw|wheel) [yourself|your [whole] body]
  (spin|twirl) spin=yes
turn_way: |
  {sideways}
  (counterclockwise|anticlockwise|(counter|anti) clockwise|ccw) way=left
  (clockwise|cw) way=right
  in (a|an|the) (clockwise way=right|(counterclockwise|anticlockwise|(counter|anti) clockwise) way=left) direction
turn_detail: |
  [,] ({turn_way}|{angle}|{duration}|{times}|{gently}|{in_place}|again|{awhile})
  [back] (around|round) around=yes
  (halfway|half way) (around|round) turns=0.5
  all the way (around|round) turns=1
  in a circle turns=1

go: |
  [{gently}] {go_verb} [yourself] [back|over|on over|up|straight|directly|across|down|off] (to|into|toward|towards)
    {destination} [{gently}|again]
  (approach|visit|goto|head for|off to|back to|report to|(go|walk|move|head) [over] (by|near|next to)) {destination}
  (go|head|return|come|walk|navigate) [back] (<place:own_place>|home home=yes)
  [go [and]] stand (at|by|near|next to|in front of) {destination}
go_verb: |
  go | walk | head | move | navigate | proceed | travel | return | come | drive | get | stroll | step
  make your way | find your way | take yourself | relocate
destination: |
  [the|my|our|your|that] <place:own_place>
  (the|my|our|your|that) <place>
  <place:known_place>

# Handling things

handling: |
  [go [and]] [{gently}] ({touch} do=touch|{pick} do=pick|{put} do=put|{carry} do=carry) {handling_detail}*
handling_detail: |
  [,] ({with_hand}|{gently}|{times}|again again=yes|too|as well) | , {side} {limb}
determiner: |
  the | that | this | my | our
object: |
  ({determiner}|a|an) <object> | <object:known_thing>
plain_object: |
  [{determiner}|a|an] <object:known_thing>
it: |
  (it|that|this) it=yes
held: |
  {it}
  (what|whatever|the {any_thing} [that]) ((you're|you are) (holding|carrying)|[is] in your hand) it=yes
any_thing: |
  object | item | thing
objects: |
  [both] {object} [, {determiner} <second:object>] [,] and {determiner} <third:object>
located: |
  [that's|that is|which is|sitting|lying] {position}
position: |
  ((in|inside) at=in|(on|on top of) at=on) {landmark}
  (next to at=next_to|beside at=beside|near at=near|behind at=behind|in front of at=in_front_of) {landmark}
  [(to|on) the] (left of at=left_of|right of at=right_of) {landmark}
  (on|to) (the|your) (left chooser=on_the_left|right chooser=on_the_right) [side]
  in the (middle|center|centre) chooser=in_the_middle
taken: |
  (out of|out from|from inside|from in) at=in {source}
  (off [of]|from on top of|from off) at=on {source}
  from at=from {source}
source: |
  {landmark} | {determiner} <source:place>
landmark: |
  [{determiner}] (<source:own_place>|<source:known_place>)
beside: |
  [right] (beside|next to|by|near|alongside|close to|adjacent to|(to|at) the side of)

touch: |
  [reach (out|over) (and|to)] {touch_verb} ({object} [{located}]|{objects}|{it})
  (put|place|lay|rest) (your (hand|finger)|a (hand|finger)|{one_hand}) on {object}
  give {object} a [little|light|gentle|quick] (tap|poke|touch|pat|boop)
  reach for {object} and (tap|touch) it
  press [{determiner}] <object:block>
touch_verb: |
  (touch|tap [on]|poke|boop|prod|pat) [the top of] | make contact with
pick: |
  [reach (out|over) (and|to)] {pick_verb} ({object} [{located}|{taken}]|{objects}|{it}) [{keep}]
  {loose_pick_verb} ({plain_object} [{located}]|{object} {taken}|{it}) [{keep}]
  (pick|lift|hold|scoop|raise) ({object} [{located}]|{it}) [back] up [{taken}] [{keep}]
  (remove|pull|fish|scoop|extract|take out|pull out|lift out) {object} {taken}
  (fetch fetch=yes|retrieve) {object} [{located}|{taken}]
  reach for {object} and (grab it|grasp it|take it|pick it up)
pick_verb: |
  pick [back] up | pickup | grab [hold of|onto] | grasp | grip | lift [up] | (take|get) [a] hold of | snag | seize
  scoop up | snatch [up]
loose_pick_verb: |
  take | get | hold [up|on to|onto] | raise | pick | collect | nab | clutch
keep: |
  and (hold [on to|onto] it [up]|lift it [up]|keep hold of it|pick it up)
put: |
  {put_verb} ({object} [{taken}|{located}]|{objects}|{held}) [back|down|back down|away|over] [{gently}] {where}
  (leave|store|load) {held} {where}
  (put|set|place|lay) down ({object}|{held}) {where}
  (put|set|place|lay) ({object}|{held}) [back] down [here|there] relation=down
  (put|set|lay) down ({object}|{held}) [here|there] relation=down
  you (can|may) (put|set) {held} down relation=down | drop {held} off [here|there] relation=down
  (put|set|place|leave) {held} (here|there) relation=down
  (release|let go of) ({determiner} <object:known_thing>|{held}) relation=down
  ({plain_object} (goes|should go)|i (want|need) {plain_object}) {where}
  (pick and place|move|transfer|shift) ({object} [{taken}]|{objects}|{held}) [over] {where}
put_verb: |
  put | place | set | drop | lay | stick | pop | deposit | rest | position | stow | plop | stack | release | lower
where: |
  ((in|into|in to|inside [of]) relation=in|(on|onto|on to|on top of|atop|upon) relation=on) {target}
  {beside} relation=beside {target}
target: |
  ({determiner}|a|an) <target:object> | <target:known_thing> | [{determiner}] <target:own_place>
  <target:known_place> | {determiner} <target:known_place>
carry: |
  (carry|bring|take|deliver|(move|transfer|return|relocate) leave=yes) ({object} [{taken}]|{it})
    [over|back] to {destination}

# Arms and hands

side: |
  left side=left | right side=right
limb: |
  hand | arm | gripper | wrist
one_hand: |
  [your|the|ur] {side} {limb}
  (your|the) other {limb} side=other
  (your|the|that) same {limb} | that {limb}
both_hands: |
  (both [of] [your|the]|[your|the] [two]) (hands|arms|grippers) side=both
hands: |
  {one_hand} | {both_hands} | (your|the) {limb} | (your|the) {side} one | it it=yes | (them [both]|both) side=both it=yes
with_hand: |
  (with|using|in) {one_hand} | (with|using) (your|the) {side} [one] | {side} handed | (with|using) (your|one) hand
hand_first: |
  (with|using) ({one_hand} [,]|your {side} ,) leading=yes
  use {one_hand} (to|and) leading=yes
  {side} {limb} (,|:) leading=yes
grips: |
  [your|the|ur] {side} (hand|gripper|fist|fingers|palm|grip) | (your|the) other hand side=other
  (both [of] [your|the]|[your|the]) (hands|grippers|fists) side=both
  [the|your] fingers (of|on) {one_hand} | (your|the) (hand|gripper|fist)
  it it=yes | (them [both]|both) side=both it=yes
arm: |
  [{gently}] {arm_order} ([,] ({gently}|{times}|again|too|as well))*
arm_order: |
  (raise|lift [up]|raise up|put up|hold up|elevate) {hands} [up] [high|in the air|overhead|(above|over) your head] action=raise
  [put|hold|bring|get|stick|throw|move] {hands} [back] (up [high|in the air]|[high] in the air) action=raise
  (lower|drop|put down|bring down) {hands} [back] [down] [(to|by|at) your (side|sides)] action=lower
  [put|bring|let|move] {hands} [back] down [(to|by|at) your (side|sides)] action=lower
  (relax|rest) (your {side} arm|(your|both) arms side=both) action=lower
  (let {hands} (hang|drop) [down]|(return|bring|put) {hands} [back] (to|by|at) your (side|sides)) action=lower
  (open [up]|unclench) {grips} [up|wide] action=open
  (release|spread) [your|the] {side} (hand|gripper|grip|fingers) action=open
  (close|shut|clench|squeeze) {grips} [tight|tightly|shut|into (a fist|fists)] action=close
  make (a fist (with|using) ({one_hand}|your {side}|it it=yes)|a {side} fist|fists [with {both_hands}] side=both) action=close
  {grips} (open action=open|(close|closed|shut) action=close)
  (open action=open and [then] close undo=close|close action=close and [then] open undo=open) {grips}
  raise action=raise and [then] lower undo=lower {hands}
  [move|shift|bring|slide|put|push|pull|nudge|jog] {hands} {reach_detail} {reach_detail} action=move
  (move|shift|bring) {hands} {distance} action=move
  (raise|lift [up]) {hands} [up] {distance} [up|higher] way=up action=move
  (lower|drop) {hands} [down] {distance} [down] way=down action=move
  (extend|reach [out] [with]|stretch [out]) {hands} [out] {reach_detail} [{reach_detail}] usual=forward action=move
  reach {reach_detail} {reach_detail} with {hands} action=move
  (retract {hands}|pull {hands} in) {distance} way=back action=move
reach_way: |
  {way} | [straight] ((up|upward|upwards|higher) way=up|(down|downward|downwards|lower) way=down)
reach_detail: |
  {reach_way} | {distance}

# A clause that leaves its verb to the one before: "... and then 1 m left", "... then the blue one".
fragment: |
  ({reach_way} {distance}|{distance} {reach_way}) kind=distance
  {way} {duration} kind=duration
  ({turn_way} {angle}|{angle} {turn_way}) kind=angle
  {determiner} <object> [{with_hand}] kind=object
  {determiner} <object> {where} [{with_hand}] kind=put
  [with] ((your|the) {side} [one|{limb}]|(your|the) other (one|{limb}) side=other) [{times}] kind=hand
  [back] to {destination} kind=place
  (do (it|that) (again|once more|one more time)|repeat [it|that] [once]) kind=again

# The library's skills

do: |
  do | perform | show (me|us|off) | give (me|us) | let's see | try | practice | practise | demonstrate
  play | run | execute | break out | bust out | let's hear | start | begin
some: |
  a | an | the | some | your [best] | a (little|bit of|quick) | some of your
skill: |
  [{gently}] [keep] {library} {skill_detail}*
  [({do}|give) [{some}|a few] [{flair}]] {performance} {skill_detail}*
  [{do}|take|make] <times:count> [{flair}] {performance} {skill_detail}*
  [{do}] <seconds> of {performance} | spend <seconds> {performance}
  {do} a <seconds> {performance}
flair: |
  big | little | nice | friendly | deep | polite | respectful | basic | simple
skill_detail: |
  [,] ({duration}|{times}|{in_place}|again|{audience}|politely|nicely)
  {awhile} | ([for] a bit|a little [bit]) awhile=yes
audience: |
  (to|at|for) (me|us|everyone|everybody|them)
  (to|at|for) (the|our|my) (audience|crowd|guests|visitors|camera|kids|children|class|people|team|judges|students)
library: |
  stand [still|upright|up [straight]|straight|by|there|idle|at (attention|ease|rest)] name=stand
  (at ease|idle|rest|relax|do nothing) name=stand
  (wait|pause|stop|freeze|hold [on|still|[your] position]|(stay|keep|remain) [still|put|there]) [there|here]
    ({duration}|{awhile}) name=stand
  (march [right where you stand]|mark time|(step|walk|stomp|stamp|tread|jog|run) {in_place})
    [like a (soldier|parade)] name=march
  (lift|raise) your knees [high] [in turn|one after the other] name=march
  (squat|crouch|hunker) [down|up and down|down and up|down low] name=squat
  (work your legs with squats|sink down by bend (the|your) knees) name=squat
  (bend your knees|lower your (hips|body)|drop into a squat) [deeply] name=squat
  (squat|crouch|drop into a squat) [down] and (stand|come|get) [back] up name=squat
  (bow [down] [deeply|low|as at the end of a show]|bend (forward|over) [at the (waist|hips)]) name=bow
  (bend at the waist|incline your upper body [to greet the emperor]) name=bow
  (take|make|give [us|them|the (audience|crowd)]) a [deep|little|polite|respectful|quick] bow name=bow
  (greet (me|us)|show respect|say thanks) (with a bow|by bow) name=bow
  {wave} name=wave
  (cheer|celebrate [a (win|goal)|victory]|rejoice|reach for the sky)
    [like a [football] fan|as if you had won] name=cheer
  (raise|lift|put|throw|pump) {both_hands} [up|in the air] in (triumph|celebration|victory) name=cheer
  point [your (finger|arm|hand)] [{forward}|in front of you|the way|at what is in front of you] name=point
  (use your arm to point|gesture toward the thing) {forward} name=point
  (flap|flutter) [{both_hands}|your wings] [up and down] [like (a (bird|chicken|seagull)|wings|an eagle)] name=flap
  (flap as a (bird|seagull) would|pretend your arms are wings) name=flap
  (beat your wings|(pretend|try) to fly|(be|imitate|act like|pretend to be) a (bird|chicken)) name=flap
  (beat|move) {both_hands} (up and down|like [a pair of] wings) name=flap
  twist [{both_ways}] name=twist
  (twist|rotate|swivel|turn|swing|wring) (your|[at|from] the) (torso|waist|upper body|trunk|hips)
    {both_ways} name=twist
  [loosen up by] twist (your|[at|from] the) (torso|waist|upper body|body|trunk|hips) name=twist
  (bend|lean|tilt|sway|rock|stretch) [your (torso|body|upper body|trunk)] (sideways|{both_sides}) name=side_bend
  (lean|bend) [over] to one side and then [to] the other name=side_bend
  (bend to the side|stretch your (sides|flanks|obliques)) name=side_bend
  (box|spar|punch|shadow box|shadowbox|punch the air|put up your (fists|dukes)|fight like a boxer) name=boxing
  (throw (some|a few) (punches|jabs|hooks)|box against an invisible opponent) name=boxing
  (train|fight) like a prizefighter name=boxing
  (wipe|wash|clean|scrub|polish|wipe down) [the|a|an imaginary] (window|windows|window pane) name=wipe_window
  (pretend to|mime) (wipe|wash|clean|wiping|washing|cleaning) (the|a) (window|pane of glass) name=wipe_window
  (give the window a [good] wipe|(be|act like) a window (cleaner|washer)) name=wipe_window
  (chop the air|chop like a (karate master|black belt|martial artist|martial arts expert)) name=karate
  (dance [the|to|some] disco [music|style]|boogie|get your disco on|get down to some disco) name=dance_disco
  (dance as in a seventies nightclub|(it's|it is) disco time|hit the disco floor) name=dance_disco
  (dance [the|a] [simple] (step touch|two step)|step and touch [to the (rhythm|music|beat)]) name=dance_step_touch
  (dance [to the (music|beat)]|bust a move|groove) name=dance_step_touch
  dance (like (a|my|your|an embarrassing) (dad|father)|the way dads do|the dad dance) name=dance_dad
  embarrass your kids with a dance name=dance_dad
  (wiggle|shimmy|wriggle|jiggle) [your (hips|body|booty)|around|from head to toe] name=dance_wiggle
  (shake your (hips|body|booty)|give (your|those) hips a shake|have a [little] wiggle|dance the wiggle) name=dance_wiggle
performance: |
  ([stationary] march|marching|high knees|knee lifts) name=march
  [air] (squat|squats|knee (bend|bends)) name=squat
  (bow|bows) name=bow
  [{side} [hand|handed|arm]] (wave|waves) [{with_hand}] name=wave
  ([victory] cheer|victory pose) name=cheer
  [arm|wing] (flap|flaps|flapping) name=flap
  ([torso|waist|trunk] (twist|twists)|trunk rotations) name=twist
  (side|lateral|sideways) (bend|bends|stretch|stretches|bending) name=side_bend
  ([shadow] boxing|shadowboxing|sparring|punches|jabs) [moves|routine|skills] name=boxing
  (window (cleaning|washing|wiping|wipe)|wiping) [motion|move|routine] name=wipe_window
  (karate|martial arts|kung fu|kata) [moves|move|chop|chops|routine|skills] name=karate
  disco [dance|moves|dancing] name=dance_disco
  (step touch|two step) [dance|move] name=dance_step_touch
  (dance [moves]|dancing) name=dance_step_touch
  (dad|dad's|daddy) (dance|dancing|moves) name=dance_dad
  (wiggle|wiggly|shimmy) [dance|moves] name=dance_wiggle
wave: |
  {wave_verb} ({salutation}|{audience}|{with_hand}|{times}|{duration})*
  let {one_hand} wave [{audience}]
  (wave|waggle|raise and wave) ({one_hand}|your (hand|arm)|(your|the) {side}|{side}|it it=yes) [{salutation}]
wave_verb: |
  wave | give [me|us|them|everyone] a [friendly|little|big|quick] wave
  say {salutation} ({with_hand}|with a wave|by wave)
  greet (me|us|them|everyone|(the|our) (audience|guests|visitors|crowd)) [with a wave]
salutation: |
  hello | hi | goodbye | good bye | bye [bye] | farewell
both_sides: |
  [from] side to side | left and right | to (each|either) side | to both sides
both_ways: |
  {both_sides} | back and forth | both ways | in both directions

# Words that could be read in two ways, of which the parts above know only one.
two_ways: |
  ({travel_verb}|{turn_verb}|wave) right (now|away)
  can you (walk|run|jog|dance|box|do karate) ?
  get to the point | go to bed | take the (cake|biscuit) | hold the phone | (take|get|grab) (a|the) bite
