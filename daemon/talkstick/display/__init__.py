"""The room's screen: one web page, and the server that feeds it. It knows the daemon only by its protocol."""
