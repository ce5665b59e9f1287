"""The only code that imports openJiuwen, which takes seconds to load."""
