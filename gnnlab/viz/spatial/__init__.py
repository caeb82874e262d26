"""Rotatable three-dimensional figures, drawn by plotly, which is imported on first use."""
