"""What is sent, the mock that answers it, and the check of each reply."""
