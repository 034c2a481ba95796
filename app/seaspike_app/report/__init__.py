"""What ``seaspike detect`` shows and saves: progress, a summary, rows and a picture."""
