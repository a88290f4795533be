# The red block goes on the blue one. Each seed lays them out anew.
tables:
  - {height_m: 0.8, rise_m: 0.02}
objects:
  - {name: red block, position_m: [0.33, -0.13], shift_m: [0.04, 0.11], turn_deg: 180}
  - {name: blue block, position_m: [0.33, -0.11], shift_m: [0.04, 0.11], turn_deg: 180}
  - {name: green can, position_m: [0.5, 0.05], shift_m: [0.03, 0.15]}
success:
  - {object: red block, rests_on: blue block}
