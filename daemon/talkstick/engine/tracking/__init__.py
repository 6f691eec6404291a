"""Who speaks now, what subscribers are told, and then names."""
