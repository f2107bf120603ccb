"""The Python API, whose names `bench` exports. The commands are thin layers over it."""
