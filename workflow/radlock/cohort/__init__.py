"""The items that are evaluated: labels joined to the images that were found."""
