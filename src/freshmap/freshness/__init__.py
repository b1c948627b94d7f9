"""What changed on a page, and when to look again. All of it is pure."""
