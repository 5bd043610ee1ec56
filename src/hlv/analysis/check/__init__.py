"""Whether a trained model still does on new texts what its report said."""
