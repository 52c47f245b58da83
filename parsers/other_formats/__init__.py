"""Less common formats, which the `unstructured` library reads: epub, reStructuredText and Outlook's HTML bodies."""
