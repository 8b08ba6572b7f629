"""Every model ends in a table of scores."""
