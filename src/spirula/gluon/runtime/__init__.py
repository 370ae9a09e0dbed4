"""What compiled programs call."""
