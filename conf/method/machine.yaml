# A machine annotator's labels or probabilities, calibrated to the people's votes. Reads no text.
_target_: hlv.methods.machine.Machine
name: machine
declares: {needs: machines} # of the data, for the audit's advice
annotator: null # one of data.machines, or a list of them to combine; null takes them all
