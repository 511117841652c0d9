"""Training and evaluation of the wave delineator on LUDB."""
