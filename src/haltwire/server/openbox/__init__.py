"""The door for OpenBox's published clients."""
