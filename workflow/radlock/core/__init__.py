"""What every stage shares: errors, hashes, safe writes, settings and the job that a stage is handed."""
