"""Environments by models by seeds: planned, played by workers, stored and summed up."""
