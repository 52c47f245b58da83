"""Groups messages into threads, and cuts documents and threads into passages."""
