"""The things in a scene: generated everyday objects, and users' meshes."""
