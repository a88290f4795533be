# One token of the M-PACT vocabulary.

uint8 translation_code           # 0 to 15
uint8 aperture_code              # 0 to 3
float64[3] rotation_latent
uint8 translation_residual_code  # 0 to 255; 0 changes nothing
uint8 aperture_residual_code     # 0 to 3; likewise
