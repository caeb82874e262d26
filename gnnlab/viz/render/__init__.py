"""Rendering a scene: the browser player, still images and export."""
