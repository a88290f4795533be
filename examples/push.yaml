# The tin is pushed to the middle of a mark that is painted on the table.
tables:
  - {height_m: 0.8, rise_m: 0.02}
objects:
  - name: red tin
    shape: tin of tuna
    mass_kg: 0.08
    position_m: [0.33, -0.13]
    shift_m: [0.02, 0.04]
  - {name: green can, position_m: [0.55, 0.05], shift_m: [0.03, 0.2]}
marks:
  - {name: mark, colour: blue, position_m: [0.42, -0.01], shift_m: [0.025, 0.05]}
success:
  - {object: red tin, near: mark, within_m: 0.025, upright: true}
