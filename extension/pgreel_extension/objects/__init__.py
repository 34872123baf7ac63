"""Finding an object by the patches of DINOv2."""
