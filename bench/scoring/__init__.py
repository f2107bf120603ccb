"""Protocols and metrics: from predictions and gold to scores."""
