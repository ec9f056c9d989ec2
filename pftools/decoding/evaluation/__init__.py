"""How like the reference a decoded text is, and whether chance could do as well."""
