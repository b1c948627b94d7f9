"""PageRank, as a batch job over the link table."""
