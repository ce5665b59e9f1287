"""What stands between a page and the models: the guard, secrets and permissions."""
