"""What Notion and Confluence add to the pages that they export."""
