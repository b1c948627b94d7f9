"""Comparing two versions of a site: what outside links and search engines will lose."""
