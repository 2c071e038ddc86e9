"""The shipped networks and the recipe that trains them."""
