"""`draw_architecture`: the diagram of a model.

`stages` defines what a diagram holds. `layered`, `recurrent` and `generic` read it from a model, `painting` lays it
out, and `figure` chooses among them.
"""
