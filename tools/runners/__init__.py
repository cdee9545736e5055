"""Where programs and test commands are built and run, confined and under limits."""
