"""The reasoning behind samples and explanations. A model's replies are handed in."""
