"""Reading a camera's screen: its palette, and the overlay that is drawn on it."""
