"""What the SDK needs from its host: safe file writes, safe forks and optional packages."""
