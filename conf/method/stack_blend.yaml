# The mean of the stack and of soft labelling, which is worth trying where that is fine-tuned. Trains nothing.
defaults: [blend, _self_]
name: stack_blend
of: [sl, stack]
