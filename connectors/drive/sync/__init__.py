"""Full and incremental reads of Drive."""
