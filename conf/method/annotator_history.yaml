# Each person's vote from the text, their other votes and their traits; serves new people too. Needs annotator ids.
_target_: hlv.methods.annotator_history.AnnotatorHistory
name: annotator_history
declares: {needs: annotators} # of the data, for the audit's advice
size: 16 # of the directions in which texts are similar; 0 weighs a person's votes alike on every text
traits: true # false leaves annotators' traits out of the model
