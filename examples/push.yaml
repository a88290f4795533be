# The tin is pushed to the middle of a mark that is painted on the table.
tables:
  - {height_m: 0.8, rise_m: 0.02}
objects:
  - {name: red tin, shape: tin of tuna, position_m: [0.31, -0.17], shift_m: [0.025, 0.04]}
  - {name: green can, position_m: [0.52, 0.05], shift_m: [0.03, 0.15]}
marks:
  - {name: mark, colour: blue, position_m: [0.37, -0.03], shift_m: [0.03, 0.04]}
success:
  - {object: red tin, near: mark, within_m: 0.025, upright: true}
