"""A capture page for a browser, and the HTTP API behind it."""
