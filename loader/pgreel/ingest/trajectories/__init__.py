"""The highlight paper's feature set, computed from the files of a loaded collection."""
