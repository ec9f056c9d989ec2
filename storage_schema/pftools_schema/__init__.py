"""What pftools stores: dimensions, variables, manifests and the format version."""

# Raise this, with a tested migration, when a reader of the last release would misread results.
FORMAT_VERSION = 1
