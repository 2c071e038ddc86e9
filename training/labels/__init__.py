"""Training examples, labelled with matchers' scores."""
