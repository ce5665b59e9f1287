"""What `warm` loads once. It leaves out what reads its settings on import, such as the model hub's client."""

import gc
import importlib
import sys

_SLOW = ("s1a.jiuwen.api", "numpy", "onnxruntime", "playwright.async_api", "pydantic_settings", "typer")

for name in _SLOW:
    importlib.import_module(name)
for name in [name for name in sys.modules if name.partition(".")[0] in ("s1a", "huggingface_hub")]:
    del sys.modules[name]
gc.freeze()
