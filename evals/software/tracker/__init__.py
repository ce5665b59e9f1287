"""A bicycle rental app's project in Trac. It runs in Trac's environment, so it imports nothing of ours."""
