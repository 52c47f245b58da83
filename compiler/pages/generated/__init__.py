"""Pages that code builds from many sources, and that no one source holds."""
