"""Trains the bundled network. See docs/recipe.md."""
