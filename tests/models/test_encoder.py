import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tiny
import torch
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import AutoModel, AutoTokenizer

from hlv.config import settings
from hlv.core.errors import InputError
from hlv.core.votes import Texts
from hlv.models import arabic
from hlv.models.encoder import Encoder
from hlv.models.fast import attention, kernels, packing
from hlv.models.frozen import FrozenEncoder
from hlv.models.hardware import Hardware
from hlv.models.pretrained import Pretrained

CPU = Hardware(torch.device("cpu"), bf16=False)
TEXTS = [
    "red",
    "my job is [SEP] the court",
    "a [PAD] green rent " * 6,
    "blue job",
    "the rent is red",
    "my court",
]
PACKED = ["bert", "roberta", "xlm-roberta", "olmo2", "llama"]


def encoder_of(folder, *overrides, kind=Encoder, hardware=CPU):
    spec = settings.build(settings.compose([*overrides, f"model.name={folder}"]), "model")
    return kind(spec, Pretrained.find(spec.name), hardware)


def encode(encoder, texts):
    return encoder(encoder.prepare(texts).collate(np.arange(len(texts))))


def gradients(model, vectors):
    (vectors * torch.linspace(-1, 1, vectors.numel()).view_as(vectors)).sum().backward()
    return {name: p.grad for name, p in model.named_parameters() if p.grad is not None}


@pytest.mark.parametrize("pooling", ["first", "last", "mean"])
@pytest.mark.parametrize("kind", [*PACKED, "gpt2", "electra"])
def test_outputs_and_gradients_equal_the_plain_forward_pass_on_each_text_alone(tiny_models, kind, pooling):
    folder = tiny_models(kind)
    if pooling == "first" and kind in ("olmo2", "llama", "gpt2"):
        with pytest.raises(InputError, match="first token sees nothing"):
            encoder_of(folder, "model.pooling=first")
        return
    encoder = encoder_of(folder, f"model.pooling={pooling}").eval()
    part = encoder.prepare(Texts(TEXTS)).collate(np.arange(6)).parts[0]
    assert isinstance(part, packing.Packed) == (kind in PACKED)

    plain, tokenizer = AutoModel.from_pretrained(folder).eval(), AutoTokenizer.from_pretrained(folder)
    states = [plain(**tokenizer(text, return_tensors="pt")).last_hidden_state[0] for text in TEXTS]
    expected = torch.stack([{"first": s[0], "last": s[-1], "mean": s.mean(0)}[pooling] for s in states])
    torch.testing.assert_close(encoder.embed(Texts(TEXTS)), expected, atol=1e-5, rtol=1e-4)
    vectors = encode(encoder, Texts(TEXTS))
    torch.testing.assert_close(vectors, expected, atol=1e-5, rtol=1e-4)
    ours, theirs = gradients(encoder.transformer, vectors), gradients(plain, expected)
    torch.testing.assert_close(ours, theirs, atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize("fast", ["true", "false"])
def test_pairs_keep_their_token_types(tiny_model, fast):
    pairs = Texts(TEXTS, TEXTS[::-1])
    tokens = AutoTokenizer.from_pretrained(tiny_model)(
        pairs.first, pairs.second, padding=True, return_tensors="pt"
    )
    expected = AutoModel.from_pretrained(tiny_model)(**tokens).last_hidden_state[:, 0]
    encoder = encoder_of(tiny_model, "model.pooling=first", f"model.fast={fast}")
    torch.testing.assert_close(encoder.embed(pairs), expected, atol=1e-5, rtol=1e-4)


def test_attention_with_our_own_dropout_is_the_same_attention(tiny_model, monkeypatch):
    encoder = encoder_of(tiny_model)
    expected = encode(encoder.eval(), Texts(TEXTS))
    assert not torch.allclose(encode(encoder.train(), Texts(TEXTS)), expected, atol=1e-2)
    monkeypatch.setattr(kernels, "dropout", lambda values, p, onto=0: values + onto)
    torch.testing.assert_close(encode(encoder, Texts(TEXTS)), expected, atol=1e-5, rtol=1e-4)


def test_dropout_drops_the_asked_share_independently_and_keeps_the_mean():
    torch.manual_seed(0)
    first, second = (kernels.dropout(torch.ones(400_001), 0.1) for _ in range(2))
    assert (first == 0).float().mean() == pytest.approx(0.1, abs=0.002)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.01, abs=0.001)
    assert first.mean() == pytest.approx(1, abs=0.003)
    added = kernels.dropout(torch.ones(1000), 0.5, onto=torch.full((1000,), 5.0))
    assert added.unique().tolist() == [5, 7]


@pytest.mark.parametrize("pooling", ["first", "mean"])
def test_every_dropout_of_the_plain_forward_pass_is_applied(tmp_path, monkeypatch, pooling):
    folder = tiny.save_model("bert", tmp_path, hidden_dropout_prob=0.2, attention_probs_dropout_prob=0.3)
    # A stand-in for chance, which the two layouts would draw differently.
    monkeypatch.setattr(kernels, "dropout", lambda values, p, onto=0: values * (1 - p) + onto)
    monkeypatch.setattr(torch.nn.functional, "dropout", lambda values, p, *_, **__: values * (1 - p))
    plain = AutoModel.from_pretrained(folder, attn_implementation="eager").train()
    encoder, tokenizer = encoder_of(folder, f"model.pooling={pooling}"), AutoTokenizer.from_pretrained(folder)
    for model in (plain, encoder.transformer):  # biases start at 0, where a mistake with them would not show
        torch.manual_seed(0)
        for name, bias in model.encoder.named_parameters():
            if name.endswith("bias"):
                torch.nn.init.normal_(bias, std=0.3)
    texts = [*TEXTS, *("red " * n for n in (8, 9, 10))]  # the last share a bucket, with padding
    states = [plain(**tokenizer(text, return_tensors="pt")).last_hidden_state[0] for text in texts]
    expected = torch.stack([s[0] if pooling == "first" else s.mean(0) for s in states])
    vectors = encode(encoder, Texts(texts))
    torch.testing.assert_close(vectors, expected, atol=1e-5, rtol=1e-4)
    ours, theirs = gradients(encoder.transformer, vectors), gradients(plain, expected)
    torch.testing.assert_close(ours, theirs, atol=2e-4, rtol=1e-3)


def test_the_gradient_of_attention_with_dropout_equals_finite_differences(tiny_model):
    sequences = {"input_ids": [np.zeros(length, int) for length in (1, 4, 5)]}
    layout = attention.Layout.of(packing.pack(sequences, Pretrained.find(str(tiny_model)).config), heads=2)
    assert not layout.packed.masks[-1].all()

    def attend(states):
        torch.manual_seed(0)
        return attention.for_all_tokens(states.chunk(3, 1), layout, 0.4)

    states = torch.randn(10, 12, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    assert torch.autograd.gradcheck(attend, states.requires_grad_())


IN_BFLOAT16 = [
    ("bert", ["model.pooling=first"]),
    ("bert", ["model.pooling=mean"]),
    ("mpnet", []),
    ("deberta-v2", []),
    ("gpt2", ["model.pooling=last"]),
    ("olmo2", ["model.pooling=last", "model.gradient_checkpointing=true"]),
]


@pytest.mark.parametrize(("kind", "options"), IN_BFLOAT16)
def test_bfloat16_gradients_are_float32_and_near_the_exact_ones(tiny_models, kind, options):
    found = []
    for hardware in (Hardware(torch.device("cpu"), bf16=True), CPU):
        encoder = encoder_of(tiny_models(kind), *options, hardware=hardware)
        torch.manual_seed(0)  # for the same dropout
        with hardware.autocast():
            vectors = encode(encoder, Texts(TEXTS * 60))  # enough tokens for sums in bfloat16 to stall
        found.append(gradients(encoder, vectors.mean(0)))
    assert not all(torch.equal(found[0][name], exact) for name, exact in found[1].items())
    for name, exact in found[1].items():
        assert found[0][name].dtype == torch.float32
        # A key's bias has no effect, and so only rounding for a gradient.
        if not name.endswith(("key.bias", "k.bias", "key_proj.bias")):
            assert (found[0][name] - exact).norm() < 0.06 * exact.norm(), name


@pytest.mark.parametrize(("kind", "options"), [*IN_BFLOAT16, ("olmo2", ["model=olmo"])])
def test_batches_of_similar_size_share_their_bfloat16_shapes_on_a_cpu(tiny_models, kind, options):
    class Shapes(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            if function.__name__.split(".")[0] in ("mm", "addmm", "bmm") and args[-1].dtype == torch.bfloat16:
                found[-1].add((args[-2].shape, args[-1].shape))
            return function(*args, **kwargs or {})

    hardware, found = Hardware(torch.device("cpu"), bf16=True), []
    encoder = encoder_of(tiny_models(kind), *options, hardware=hardware)
    for texts in (["red", "my court"], ["blue job", "the rent is red"]):
        found.append(set())
        with Shapes():
            with hardware.autocast():
                vectors = encode(encoder, Texts(texts))
            gradients(encoder, vectors)
    assert found[0] == found[1] != set()


@pytest.mark.parametrize("options", [[], ["model=olmo", "model.lora.targets=[query,dense]"]])
def test_an_encoder_with_recomputed_layers_or_lora_has_the_plain_gradients(tmp_path, options):
    folder = tiny.save_model("bert", tmp_path, hidden_dropout_prob=0, attention_probs_dropout_prob=0)
    common, found = [*options, "model.base_dtype=float32", "model.gradient_checkpointing=true"], []
    for fast in ("true", "false"):
        torch.manual_seed(0)
        encoder = encoder_of(folder, *common, f"model.fast={fast}")
        found.append(gradients(encoder, encode(encoder, Texts(TEXTS))))
    assert sum(gradient.abs().sum() for gradient in found[0].values()) > 1
    torch.testing.assert_close(*found, atol=2e-4, rtol=1e-3)


def test_threads_keep_their_own_precision(tiny_model):
    devices = CPU, Hardware(torch.device("cpu"), bf16=True)
    encoders = [encoder_of(tiny_model, "model.pooling=first", hardware=hardware) for hardware in devices]

    def repeats(encoder, alone):
        return all(torch.equal(encoder.embed(Texts(TEXTS)), alone) for _ in range(100))

    with ThreadPoolExecutor(2) as threads:
        assert all(threads.map(repeats, encoders, [encoder.embed(Texts(TEXTS)) for encoder in encoders]))


def test_a_tokenizer_that_pads_on_the_left_changes_nothing(tiny_models, tmp_path):
    folder = shutil.copytree(tiny_models("olmo2"), tmp_path / "left")
    config = json.loads((folder / "tokenizer_config.json").read_text())
    (folder / "tokenizer_config.json").write_text(
        json.dumps(config | {"padding_side": "left", "pad_token": "[SEP]"})
    )
    encoder = encoder_of(folder, "model.pooling=last", "model.fast=false")
    alone = torch.cat([encoder.embed(Texts([text])) for text in [*TEXTS, ""]])
    torch.testing.assert_close(encoder.embed(Texts([*TEXTS, ""])), alone, atol=1e-5, rtol=1e-4)


def test_olmo_ids_equal_those_of_the_raw_tokenizer_file(tmp_path):
    """OLMo 2 names GPT-2's tokenizer class, but splits digits in threes."""
    folder = tiny.save_model("olmo2", tmp_path, vocab_size=300)
    raw = Tokenizer(models.BPE())
    split = pre_tokenizers.Split(Regex(r"\p{N}{1,3}| ?\p{L}+|\s+|."), "isolated")
    raw.pre_tokenizer = pre_tokenizers.Sequence([split, pre_tokenizers.ByteLevel(False, use_regex=False)])
    text, alphabet = "rent 1212121 or 21212", pre_tokenizers.ByteLevel.alphabet()
    raw.train_from_iterator(
        [text], trainers.BpeTrainer(initial_alphabet=alphabet, special_tokens=["<|endoftext|>"])
    )
    raw.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "GPT2Tokenizer"}')
    tokens = encoder_of(folder, "model=olmo").prepare(Texts([text]))
    assert tokens.sequences["input_ids"][0].tolist() == raw.encode(text).ids


@pytest.mark.parametrize("fast", ["true", "false"])
def test_micro_batches_give_the_whole_batchs_gradient(tiny_model, fast):
    found = []
    for tokens in (4096, 12):
        encoder = encoder_of(tiny_model, f"model.micro_batch_tokens={tokens}", f"model.fast={fast}").eval()
        assert encoder.prepare(Texts(TEXTS)).collate(np.arange(6)).recompute == (tokens == 12)
        vectors = encode(encoder, Texts(TEXTS))
        found.append(gradients(encoder, vectors / vectors.square().mean()))  # not a mean over examples
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-3)


def test_recomputed_micro_batches_and_layers_repeat_their_dropout(tiny_model):
    found = []
    for recompute in (True, False):
        layers = f"model.gradient_checkpointing={recompute}"
        encoder = encoder_of(tiny_model, "model.micro_batch_tokens=12", layers)
        torch.manual_seed(0)
        batch = encoder.prepare(Texts(TEXTS)).collate(np.arange(6))._replace(recompute=recompute)
        found.append(gradients(encoder, encoder(batch)))
    torch.testing.assert_close(*found)


@pytest.mark.parametrize("kind", ["olmo2", "gpt2"])
def test_decoders_waste_at_most_fifteen_percent_on_padding(tiny_models, kind):
    rng = np.random.default_rng(0)
    lengths = rng.lognormal(3, 0.8, 32).clip(1, 120).astype(int)
    tokens = encoder_of(tiny_models(kind), "model=olmo").prepare(Texts(["red " * n for n in lengths]))
    parts = tokens.collate(np.arange(32)).parts
    slots = sum(len(p.slot_token) if kind == "olmo2" else p.tokens["input_ids"].numel() for p in parts)
    assert 0.85 * slots <= lengths.sum() <= slots


@pytest.mark.parametrize("bf16", [False, True])
def test_base_weights_are_bfloat16_and_those_that_train_float32(tiny_models, bf16):
    hardware = Hardware(torch.device("cpu"), bf16)
    encoder = encoder_of(tiny_models("olmo2"), "model=olmo", hardware=hardware)
    matrices = {name: p for name, p in encoder.named_parameters() if p.ndim == 2}
    assert {(("lora_" in n), p.requires_grad, p.dtype) for n, p in matrices.items()} == {
        (True, True, torch.float32),
        (False, False, torch.bfloat16),
    }
    exact = encoder_of(tiny_models("olmo2"), "model=olmo", "model.base_dtype=float32").embed(Texts(TEXTS))
    torch.testing.assert_close(encoder.embed(Texts(TEXTS)), exact, atol=0.1, rtol=0)


def test_a_model_that_is_missing_or_too_large_names_a_smaller_one(tiny_models, tmp_path):
    with pytest.raises(InputError, match=r"(?s)Could not fetch.*model=minilm"):
        encoder_of(tmp_path / "nowhere")
    folder = shutil.copytree(tiny_models("olmo2"), tmp_path / "vast")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"vocab_size": 10**12}))
    with pytest.raises(InputError, match=r"will not fit.*SmolLM2"):
        encoder_of(folder, "model=olmo")


def test_frozen_vectors_are_cached_by_text_and_settings_and_rebuilt_if_damaged(
    tiny_model, tmp_path, monkeypatch
):
    monkeypatch.setenv("HLV_CACHE_DIR", str(tmp_path))
    encoded, embed = [], Encoder.embed_views
    expected = encoder_of(tiny_model).embed(Texts(TEXTS))
    monkeypatch.setattr(
        Encoder,
        "embed_views",
        lambda self, tokens, *more: encoded.append(len(tokens.cut)) or embed(self, tokens, *more),
    )

    def vectors(texts, *overrides):
        return (
            encoder_of(tiny_model, "model.freeze=true", *overrides, kind=FrozenEncoder)
            .prepare(Texts(texts))
            .values
        )

    vectors(TEXTS[:4])
    torch.testing.assert_close(vectors(TEXTS + TEXTS[::-1]), torch.cat([expected, expected.flip(0)]))
    vectors(TEXTS)
    assert encoded == [4, 2]
    vectors(TEXTS, "model.pooling=first")
    assert encoded == [4, 2]
    for shard in tmp_path.rglob("*.safetensors"):
        content = shard.read_bytes()
        shard.write_bytes(content[: len(content) // 2] + bytes(len(content) - len(content) // 2))
    torch.testing.assert_close(vectors(TEXTS), expected)
    vectors(TEXTS, "model.max_tokens=8")
    assert encoded == [4, 2, 6, 6]


def test_arabic_is_normalised_as_the_arabert_package_does():
    text = "مَرْحَبًا يا @user_1 رااااائع!! 😀 http://t.co/ab سنة٢٠٢٠ <br> و/أو 3.5"
    assert arabic.normalise(text) == "مرحبا يا [مستخدم] راائع ! ! [رابط] سنة 2020 و - أو 3 . 5"
