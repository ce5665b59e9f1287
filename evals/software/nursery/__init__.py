"""A small Django project. It runs in Django's own environment, and imports nothing of s1a."""
