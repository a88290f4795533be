# What a name means: an object, a surface, or neither for a reason.
string name
int32 object_id      # 0 for none
int32 surface_index  # -1 for none
string reason
