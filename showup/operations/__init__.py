"""For whoever runs the server: probes, metrics, backups and restoring."""
