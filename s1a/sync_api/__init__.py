"""The same calls without `await`, for scripts, notebooks and `playwright.sync_api`."""

from s1a.sync_api._browse import browse
from s1a.sync_api._model import DecisionModel, load_model
from s1a.sync_api._runtime import BrowserRuntime

__all__ = ["BrowserRuntime", "DecisionModel", "browse", "load_model"]
