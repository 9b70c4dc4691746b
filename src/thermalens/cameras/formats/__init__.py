"""One reader for each format, and what only it needs. `cameras.reading` chooses among them."""
