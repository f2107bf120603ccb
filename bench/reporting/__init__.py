"""Tables, figures and pages, all made from a results folder alone."""
