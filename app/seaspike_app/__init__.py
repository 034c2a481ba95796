"""The front doors: HTTP and WebSocket routes, the dashboard and the command line."""
