"""The semantic decoder (Tang et al., 2023): from a person's responses to words."""
