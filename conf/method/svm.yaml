# A linear SVM on TF-IDF features, with calibrated probabilities. Loads no encoder.
_target_: hlv.methods.svm.SVM
name: svm
declares: {needs: nothing} # of the data, for the audit's advice
c: 1.0 # lower regularises more
