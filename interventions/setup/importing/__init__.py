"""The import wizard: a file, its columns, its statuses, a preview, a dry run and the import."""
