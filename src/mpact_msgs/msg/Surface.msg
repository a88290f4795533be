# A level surface. Polygons are convex and anticlockwise: x, y, x, y and so on.
float64 height_m
float32[] outline_m   # as far as it has been seen
float32[] keep_out_m  # widened where it may go on out of view
int32[4] box_px       # x0, y0, x1, y1
