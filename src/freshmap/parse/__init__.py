"""Reading pages. All of it is pure, and nothing else uses the HTML parser."""
