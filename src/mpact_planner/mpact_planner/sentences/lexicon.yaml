# Lists of words for the sentence parser. All are model-written. grammar.yaml has the phrases.

# Numbers and units: each value, and the words for it.
small_numbers:
  {0: zero, 1: one, 2: two, 3: three, 4: four, 5: five, 6: six, 7: seven, 8: eight, 9: nine, 10: ten,
   11: eleven, 12: twelve, 13: thirteen, 14: fourteen, 15: fifteen, 16: sixteen, 17: seventeen,
   18: eighteen, 19: nineteen}
tens: {20: twenty, 30: thirty, 40: forty, 50: fifty, 60: sixty, 70: seventy, 80: eighty, 90: ninety}
fractions:
  {0.5: half, 0.333333333: third thirds, 0.25: quarter quarters, 0.125: eighth eighths, 0.1: tenth tenths}
metres:
  0.001: mm millimeter millimeters millimetre millimetres
  0.01: cm cms centimeter centimeters centimetre centimetres
  0.0254: in inch inches
  0.1: dm decimeter decimeters decimetre decimetres
  0.3048: ft foot feet
  0.9144: yd yds yard yards
  1: m meter meters metre metres
  1000: km kilometer kilometers kilometre kilometres
  1609.344: mile miles
degrees:
  1: ° deg degs degree degrees
  57.29577951: rad rads radian radians
seconds:
  0.001: ms millisecond milliseconds
  1: s sec secs second seconds
  60: min mins minute minutes
  3600: h hr hrs hour hours
  86400: day days
bare_angles: {180: 180, one eighty: 180, 360: 360, three sixty: 360}

# Nouns. An object need not be listed. The lists say what "to" and "from" mean, tell a thing from
# an idiom after "take a", and let a noun follow another in a name.
containers: >
  bag barrel basin basket beaker bin bowl box bucket caddy can canister carton case colander
  container cooler crate cup dishpan drawer dustbin glass hamper holder jar jug lunchbox mug
  organiser organizer pail pan pitcher pot pouch saucepan sink skillet tin toolbox tote trash tray
  tub tumbler tupperware vase wastebasket wok
dishes: board coaster cloth dish lid mat napkin pad placemat plate platter saucer scale towel
furniture: >
  bed bench bookcase bookshelf cabinet cart chair conveyor couch counter countertop cupboard desk
  dresser island nightstand pallet pedestal platform podium rack shelf shelves sideboard sill sink
  sofa stand stool surface table tabletop trolley windowsill workbench workstation worktop
rooms: >
  aisle area base basement bathroom bay bedroom booth cafeteria canteen cell center centre charger
  checkpoint classroom closet corner corridor depot dock doorway elevator entrance entry entryway
  exit foyer garage garden gate gym hall hallway home hood kitchen kitchenette lab laboratory
  library line lobby location lounge mailroom nook office origin pantry patio point porch pose
  position reception rig room spot stage stairs start station stockroom storage store storeroom
  studio study unit ward warehouse waypoint workshop zone
too_big: >
  airplane anvil bicycle bike boulder building bus car dishwasher door dryer forklift freezer fridge
  house machine microwave motorcycle oven piano plane printer refrigerator stove television tree
  truck tv van wall wardrobe whiteboard window
things: >
  adapter allen almond animal apple apricot aspirin avocado badge bagel baguette ball balloon banana
  bandage bar baseball basketball baton battery bauble bead bean beanbag beans bear bearing bell
  belt berry binder biscuit blackberry bleach block blueberry bobbin bolt book booklet boot bottle
  bouquet bowtie brace bracelet bracket bread brick broccoli brownie brush bulb bun bunch bundle
  burger burrito bushing butter butterfly button cabbage cable cake calculator calipers camera
  candle candy cane cap capsule card cards carrot cartridge cassette cellphone cereal chain chalk
  cheese cherry chip chips chocolate chopstick chopsticks clamp cleaner cleanser clementine clip
  clipboard clock clothespin coconut coffee cog coin coke cola comb component cone connector control
  controller cookie cord cork corn cover cracker crackers crayon cream crisps croissant cube cuboid
  cucumber cupcake cushion cutter cylinder deck deodorant detergent dice die dinosaur disc disk
  dispenser doll dolly domino donut dough doughnut drill drink drive driver dropper duck duckie
  ducky dumbbell duster earbuds egg eggplant envelope eraser extinguisher eyedropper eyeglasses fan
  fastener fig figure figurine file filter fitting flange flashlight flask flower fob folder
  football fork frame fries frisbee fruit funnel gadget garlic gasket gauge gear gelatin gift
  glasses glove glue goggles grape grapefruit grapes grater grinder gum hairbrush hammer handle
  handset hanger harmonica hat headphones headset helmet highlighter hinge honey hook inhaler item
  jam jello jelly joystick juice ketchup kettle key keyboard keychain keys kit kiwi knife knob ladle
  lamp lanyard laptop leaf lego lemon lens letter lettuce lighter lily lime lipstick loaf lock
  lollipop loofah lotion magazine magnet mallet mandarin mango marble marker mask mayo measure meat
  medal medicine melon microphone milk mitt model module mouse mouthwash muffin multimeter mushroom
  mustard nail nectarine newspaper note notebook notepad notes nozzle nut object oil onion opener
  orange ornament pack package packet padlock paintbrush pair paper paperclip parcel part pasta
  paste pastry peach peanut pear peas pebble peeler peg pen pencil pepper perfume phone pickle pie
  piece pill pillow pills pin pineapple pipe pipette pitcher pizza plant pliers plug plum plush
  plushie pod polish pomegranate popcorn pot potato powder present pretzel pringles prism probe puck
  pudding pulley pump pumpkin purse puzzle pyramid racket racquet radish rag raisins raspberry razor
  reel remote ribbon rice ring rivet rock rod roll roller rope rose rubber ruler sachet salt sample
  sandal sandwich sanitiser sanitizer sauce sausage scanner scarf scissors scoop scraper screw
  screwdriver seal sensor servo shaft shaker shampoo sharpener sharpie sheet shell shirt shoe shovel
  skewer sleeve slice slipper smartphone snack sneaker soap sock socket soda softball softener soup
  spacer spam spanner spatula speaker specimen spectacles sphere sponge spool spoon spray sprayer
  spring sprocket squash squeegee stack stamp stapler star statue stick sticker stone strainer straw
  strawberry string sugar sunglasses swab sweet switch syringe syrup tablet tag tamper tangerine
  tape tart tea teabag teacup teapot teaspoon teddy tester thermometer thermos thing tile timer
  tissue tissues toast token tomato tongs tool toothbrush toothpaste torch toy triangle trophy
  trowel tube tulip tuna turnip tweezers umbrella utensil valve vegetable vial vinegar vitamins
  wafer waffle wallet walnut washer watch water watermelon wedge weight wheel whisk whistle widget
  wine wipe wipes wire wrapper wrench yarn yoghurt yogurt zucchini

# Words that may stand before a noun, though they look like something else.
colours: >
  beige black blue brown cyan gold golden gray green grey lime magenta maroon navy orange pink
  purple red silver tan teal turquoise violet white yellow
qualities: >
  assembly big bright cardboard ceramic charging clean clear closed cutting dark dirty empty family
  flat fresh full glass jelly large light little long main measuring metal mini mixing open paper
  plastic purple ripe round rubber short small soft spare square steel striped stuffed supply tall
  test tiny toy wooden
likenesses: lego model plastic plush rubber stuffed toy wooden
choosers: >
  back bigger biggest bottom closer closest east far farthest front furthest larger largest left
  leftmost lower middle nearer nearest north rear right rightmost shorter shortest smaller smallest
  south taller tallest top upper west

# What no name may end in.
living: >
  anybody anyone audience baby bird boss boy brother cat child children colleague crowd customer dad
  daughter doctor dog everybody everyone father friend girl grandma grandpa guest guy hamster horse
  human husband kid kids kitten lady man mom mother mum neighbor neighbour nurse operator patient
  people person pet president puppy robot sister snake somebody someone son spider stranger toddler
  user visitor wife woman worker
body: >
  ankle arm arms body chest chin ear ears elbow eye eyes face finger fingers fist gripper grippers
  hair hand hands head heel hip hips knee knees leg legs mouth neck nose palm shoulder shoulders
  thumb toe toes torso waist wrist
hazards: >
  acid blade bomb ceiling cliff edge fire flame floor ground gun highway lava ledge mars moon ocean
  outlet pool river road roof rooftop sea sky street sun traffic trigger weapon
abstract: >
  accent account advice agenda air airport alarm anchor answer attention bait ban beach beat bill
  blame break breath calendar call chance charge check cinema city class cloud command conversation
  course data database day debt direction end fall fault flu fort future game garbage grass
  groceries habit heart hell hint idea initiative internet issue job laundry lead lesson level life
  limit list look luck mail market matter meeting mess message moment mood music nap news night
  number opportunity order other pace page park party past photo picture place plunge pressure price
  problem program question record rest risk rubbish schedule school seat selfie setting settings
  shop shower side signal slack sleep song sound space speed spirit stakes step steps story subject
  supermarket tab task temperature tempo test thought time top town train turn video voice volume
  walk way weather website week word work world

# What is never part of a name.
grammar_words: >
  a aboard about above across after against all along alongside although am amid among an and
  another any anything are aren't around as assuming at atop be because been before behind being
  below beneath beside besides between beyond both but by can cannot correct could deg degree
  degrees despite did do does dont down during each either else enough every everything except few
  fewer first for former from had has have he her hers herself him himself his how i i'd i'll i'm if
  in inside instead into is it it's its itself last latter least less lest let's like many may me
  might mine minus more most much must my myself neither never next no nobody non none nor not
  nothing of off on once ones only onto opposite or other our ours out outside over past per plus
  previous provided same several shall she should since so some something such than that that's the
  their theirs them then there these they this those though thrice through throughout till times to
  toward towards twice under underneath unless unlike until up upon us versus via was we were what
  whatever when whenever where whereas wherever whether which whichever while whilst who whoever
  whom whose why will with within without would wrong you you'll you're your yours yourself
adverbs: >
  afterward afterwards again ago ahead almost alone already also always anyway anywhere apart asap
  aside away backward backwards cheers clockwise downstairs early even ever everywhere fast faster
  forever forth forward forwards friday halfway hard harder here high higher indoors just later
  loose low maybe meanwhile midnight monday morning nah nearby noon nope now nowhere often ok okay
  otherwise outdoors overhead perhaps please pls plz pronto quick quite rather saturday sideways
  slow slower somehow sometime sometimes somewhere soon steady still straight sunday thank thanks
  thursday thx tight today together tomorrow tonight too tuesday upright upside upstairs very
  wednesday well yeah yes yesterday yet
verbs: >
  abort avoid bend bite blow bounce bow break bring burn buy call cancel carry catch charge cheer
  chop clap climb close come cook crawl crouch crush cut dance destroy drag drop dump eat explode
  fetch fill find finish flap flip fly fold follow forget freeze get give go goes grab grasp halt
  hide hit hold hop hurl hurry ignore jog juggle jump keep kick kill kneel knock lay lean leave let
  lift look make march move nod pass pause peel pick poke pour press pull punch push put raise reach
  read release repeat return rotate run say see sell send set shake shoot show sing sit skip slide
  smash sneak spin squat squeeze stab stay steal stir stop swing take tap tell throw tilt toss touch
  try twist use using wait walk wash wave wiggle write
