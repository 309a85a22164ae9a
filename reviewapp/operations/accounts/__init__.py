"""What an operator does to other people's accounts."""
