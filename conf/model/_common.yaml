_target_: hlv.models.spec.ModelSpec
name: ??? # any name on the Hugging Face hub, or a folder
freeze: false # true encodes each text once and trains only the head
pooling: first # the text's vector: first or last token, or mean; views (if frozen) joins several, of each field too
max_tokens: ${oc.select:data.suggested.max_tokens,128} # longer texts are cut, and counted
long: head # what a longer text keeps: head, tail, ends (half of each) or windows (the mean of up to 32)
prompt: '' # goes before every text
own_layers: false # true applies a sentence-transformers model's layers after the pooling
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
