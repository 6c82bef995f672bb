def register():
    raise RuntimeError("Log in first.")
