"""Alerts: what went wrong on a site, from when until when, and telling its owner."""
