"""What the SDK needs from its host: safe file writes and optional packages."""
