"""What ties a session to something outside it."""
