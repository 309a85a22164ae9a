"""Folders of labelled cases, as a study exports them and as training and scoring read them."""
