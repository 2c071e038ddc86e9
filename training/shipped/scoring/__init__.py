"""Learning the match score from pairs of templates, and calibrating it on impostors."""
