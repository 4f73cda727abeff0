"""What makes the apps one product, in this project or in yours: see docs/your-project.md."""
