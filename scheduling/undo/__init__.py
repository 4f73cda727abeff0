"""Takes back an import: `trail` reads what it did, `plan` decides, and `applying` writes."""
