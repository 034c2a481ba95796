"""HTTP and WebSocket: routes, guards, and the reading of bodies and parameters."""
