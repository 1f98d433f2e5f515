"""`erase`: taking chosen documents and words out of every file of a store."""
