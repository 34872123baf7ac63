"""Dense trajectories (Wang, Kläser, Schmid and Liu) and their Fisher vectors."""
