"""From labels to finished audio files."""

from earmark.audio.cutting.pieces import Piece
from earmark.editing.cutter import cut

__all__ = ["Piece", "cut"]
