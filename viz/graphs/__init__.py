"""`viz.draw`: the text, colours and places of a picture's boxes and links."""
