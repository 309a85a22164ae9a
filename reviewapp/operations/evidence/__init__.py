"""What the audit log vouches for: its digests, checking them, and a study's own entries."""
