"""What the readers share: finding files, decoding them within limits, and building messages."""
