"""Running a system that is not built in: its code as it was planned, and a record of all that it read."""
