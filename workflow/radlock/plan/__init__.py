"""The analysis plan: its schema, and what it promises to estimate.

Snakemake imports this while it parses the Snakefile, so it uses no scientific package.
"""
