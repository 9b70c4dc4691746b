"""Recipes, the steps of a run, findings, the inspector's decisions, and the result folder."""
