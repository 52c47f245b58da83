"""The connectors read Slack, Drive and folders. They yield the events of schema/events.py, and run no SQL."""
