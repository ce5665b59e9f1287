"""For tests of your own: the pytest plugin. See docs/playwright.md."""
