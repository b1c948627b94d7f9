"""Whether a site's answers can be believed: holding back its bad days."""
