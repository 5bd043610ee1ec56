# Ridge regressions on several views of frozen encoders, on n-grams and on machines' answers, with learned weights.
_target_: hlv.methods.stack.Stack
name: stack
declares: {needs: nothing} # of the data, for the audit's advice
# A list of presets of `model`, hub names or folders. null takes `model`; if that is the default, it takes the
# small encoders that suit the data. In a multirun with other methods, write +suggested.encoders=[...].
encoders: ${oc.select:suggested.encoders,null}
model: ${model.name}
reading: # for that encoder alone; the others follow their presets
  prompt: ${model.prompt}
  normalise: ${model.normalise}
  base_dtype: ${model.base_dtype}
max_tokens: ${model.max_tokens}
long: ${model.long}
ngrams: true # false leaves out the character n-grams and the texts' lengths
machines: true # false leaves out the answers of data.machines, so that prediction needs none
revisions: null # written by hlv, so that other weights in an encoder's folder make another run
