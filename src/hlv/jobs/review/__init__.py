"""`hlv review`: where a model fails, and the votes and annotators that are most worth a look."""
