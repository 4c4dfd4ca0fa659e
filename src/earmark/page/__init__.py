"""One HTML file in which to look at a recording, listen to it and correct its timeline."""

from earmark.page.viewing import view

__all__ = ["view"]
