"""The sockets, and who may use them."""
