"""One module for each command, named after it. The commands for everyday use are here, and the rest in subfolders."""
