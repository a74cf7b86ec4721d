"""The HTTP server of `compslu serve`. It needs the `serve` extra, and no torch when given an export."""
