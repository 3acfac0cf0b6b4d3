"""Driver-fatigue assessment from a camera."""

import lazy_loader

__version__ = "0.1.0"

# Each name in __init__.pyi is imported when first used, so that `--help` does not wait for NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
