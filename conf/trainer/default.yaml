# Arguments of Lightning's Trainer. Add limit_train_batches, deterministic, detect_anomaly or
# profiler with a plus, as in +trainer.limit_train_batches=100.
accelerator: auto # an NVIDIA GPU if there is one; a Mac's needs mps
devices: 1 # more divide each batch among them; see ddp.yaml
num_nodes: 1 # machines, each with that many devices; torchrun, srun or launcher=slurm starts them
precision: auto # bf16-mixed where the hardware has it natively, else 32-true
