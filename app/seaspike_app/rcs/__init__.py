"""RCS over HTTP: the routes, and the process that reads uploaded files."""
