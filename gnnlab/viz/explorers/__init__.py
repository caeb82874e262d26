"""One file for each interactive figure of the course."""
