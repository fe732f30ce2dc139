"""A study file as a form. Its fields come from the models, and its changes go into the text."""
