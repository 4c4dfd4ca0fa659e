"""Reading recordings on the player's clock, and cutting them."""
