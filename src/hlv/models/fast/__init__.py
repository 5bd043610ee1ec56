"""The fast path: the same maths as transformers' own layers, without padding or idle work."""
