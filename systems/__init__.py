"""The built-in extractors. Importing one is quick: each loads its heavy libraries on first use."""
