"""The general head, which `s1a train` fits to any policy."""
