"""A graph that the reader edits in the browser, with linked figures and scored challenges."""
