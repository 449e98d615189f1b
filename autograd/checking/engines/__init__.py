"""`check_engine`: a learner's own Value class, run beside ours."""
