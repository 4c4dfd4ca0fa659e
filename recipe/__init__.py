"""Trains the bundled network. See docs/model.md."""
