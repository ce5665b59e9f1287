"""Typed questions, validated answers, policies as data, and the models that answer."""
