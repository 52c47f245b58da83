"""What a reader sees around a page or a quote."""
