"""Users' files. An extension, in any letter case, picks the format."""
