"""Reading recordings. Each format's library is imported only when a file needs it."""
