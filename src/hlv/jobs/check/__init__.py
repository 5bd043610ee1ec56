"""`hlv check`: whether a model that is in use still works on new texts."""
