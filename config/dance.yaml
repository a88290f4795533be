# A choreography: mpact sim --skill config/dance.yaml
seconds: 22
cues:
  - {at: 0, skill: walk_forward}
  - {at: 1.5, steer: {right_arm_up: 1.2, turn: 0.5}}
  - {at: 4.5, steer: {right_arm_up: 0, turn: 0}}
  - {at: 5, skill: walk_forward, mix: jog_forward, weight: 0.5}
  - {at: 7, skill: march}
  - {at: 9, skill: dance_disco}
  - {at: 16, skill: bow}
