"""What the `radlock` commands do."""
