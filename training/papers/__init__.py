"""The two papers' models and studies. Nothing that is shipped rests on them."""
