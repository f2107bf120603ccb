"""What a plug-in sees: documents, the `System` base class, training data, the registry and errors."""
