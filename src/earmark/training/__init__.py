"""Fitting a model to labelled recordings, and choosing its decoder."""
