# The stack without machines' answers, to set beside the one that needs them.
defaults: [stack, _self_]
name: text_stack
declares: {needs: machines} # without them it is the stack
machines: false
