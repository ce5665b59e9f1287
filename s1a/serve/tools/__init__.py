"""Tool calls whose name and arguments are all chosen, never written."""
