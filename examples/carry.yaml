# Both hands lift a bar by its ends, and lay it across a stand.
tables:
  - {height_m: 0.8, rise_m: 0.02}
objects:
  - name: red bar
    shape: block
    size_m: [0.04, 0.3, 0.04]
    mass_kg: 0.25
    position_m: [0.285, 0]
    shift_m: [0.015, 0.04]
    turn_deg: 10
  - name: blue stand
    shape: block
    size_m: [0.06, 0.09, 0.04]
    fixed: true
    position_m: [0.38, 0]
    shift_m: [0.015, 0.04]
success:
  - {object: red bar, rests_on: blue stand}
