# A job writes its marker last, so whatever an interrupted one left is safe to run again.
rerun-incomplete: true
