"""What a running haltwire is made of. Every door calls the one `Governor` here."""
