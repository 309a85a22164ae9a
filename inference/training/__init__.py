"""Training a network on a folder of labelled cases, by a recipe."""
