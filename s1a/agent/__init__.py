"""The browser policy, its tools, the direct loop and the run log. Nothing here knows openJiuwen."""
