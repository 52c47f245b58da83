"""The job queue, its tasks, the scheduler and the worker."""
