"""What ``seaspike detect`` shows and saves: a summary, rows and a picture."""
