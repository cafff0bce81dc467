"""What models cost: the operator's price `file` first, then the `catalog`, joined in `book`."""
