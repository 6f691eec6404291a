"""What is kept of meetings: the records, the archive, and the SQLite files under them."""
