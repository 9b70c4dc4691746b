"""Walls, pipes and decks as a handheld camera sees them, with marks on the surface and defects beneath it."""

from thermalens.simulation.surfaces.deck import random_deck
from thermalens.simulation.surfaces.pipe import random_pipe, simulate_pipe
from thermalens.simulation.surfaces.wall import simulate_wall

__all__ = ["random_deck", "random_pipe", "simulate_pipe", "simulate_wall"]
