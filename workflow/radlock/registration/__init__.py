"""Locks, amendments, the ledger of evaluations, and the status that they give each estimate."""
