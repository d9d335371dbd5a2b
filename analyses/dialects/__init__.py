"""What each format's ops mean for control flow and state."""
