"""What every kind of picture needs: rendering, saving, and showing a user's text as typed."""
