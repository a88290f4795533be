# One token of the M-PACT vocabulary.

uint8 translation_code
uint8 aperture_code
float64[3] rotation_latent
float64[3] translation_residual_m  # within the code's cell, in the shared (human-sized) convention
float64 aperture_residual_m        # likewise
