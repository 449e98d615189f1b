"""The step records of a pass, which walks, pictures, pages and marking all read."""
