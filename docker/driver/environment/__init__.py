"""What a job builds with: its folders, Python, torch, toolkit and network."""
