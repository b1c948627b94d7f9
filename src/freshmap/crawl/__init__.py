"""The crawl: what to fetch, when, and what each answer means."""
