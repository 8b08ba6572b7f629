"""Finding, unpacking or downloading each item's image, and hashing it."""
