# With `published`, a sentence-transformers model given as model.name brings its own value for the setting.
_target_: hlv.models.spec.ModelSpec
name: ??? # any name on the Hugging Face hub, or a folder
freeze: false # true encodes each text once and trains only the head
# The text's vector: first or last token, or mean. With freeze, views joins several, of each field too.
pooling: ${published:pooling,first,${.name}}
# Longer texts are cut, and counted.
max_tokens: ${oc.select:data.suggested.max_tokens,${published:max_tokens,128,${.name}}}
long: head # what a longer text keeps: head, tail, ends (half from each) or windows (the mean of up to 32)
prompt: ${published:prompt,'',${.name}} # goes before every text
own_layers: ${published:own_layers,false,${.name}} # true applies the model's own layers after the pooling
normalise: null # arabert cleans Arabic text as AraBERT expects
lora: null # see olmo.yaml
base_dtype: float32 # of weights that do not train: float32 or bfloat16
quantize: null # 4bit holds those weights in 4 bits, for LoRA (QLoRA) or freeze; needs the quantize extra
gradient_checkpointing: false # true saves memory by computing each layer twice
micro_batch_tokens: 4096 # a larger batch is encoded in parts, with the same gradient
fast: true # false pads batches and runs transformers' plain forward pass
suggested: # what lr, batch_size and epochs are when left at null, and what sweeps search
  tuned:
    {lr: 2e-5, batch_size: 16, epochs: 4, lr_range: '3e-6, 1e-4', batch_sizes: '8, 16, 32, 64', prune_from: 1}
  frozen:
    {lr: 0.1, batch_size: 128, epochs: 15, lr_range: '3e-3, 1', batch_sizes: '32, 64, 128, 256', prune_from: 3}
