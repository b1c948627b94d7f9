"""`audit --against`: from the two sides as typed to the report."""
