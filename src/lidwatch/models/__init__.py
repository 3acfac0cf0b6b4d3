"""The networks: those that lidwatch ships, and getting and verifying those that it does not."""

from lidwatch.models.store import demo_clip, fetch_weights, models_folder, weights_folder

__all__ = ["demo_clip", "fetch_weights", "models_folder", "weights_folder"]
