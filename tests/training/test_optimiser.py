from unittest.mock import Mock

import pytest
import tiny
import torch
from lightning import Callback
from stopping import Stop, StopIn, trained
from transformers import AutoModel, AutoTokenizer

from hlv.core.votes import Texts
from hlv.models.fast import seen_embeddings

DECAY = ["optimizer.weight_decay=2", "lr=0.01", "keep_epoch=last"]


@pytest.mark.parametrize("kind", seen_embeddings.ARCHITECTURES)
def test_training_the_seen_rows_equals_adamw_on_the_whole_table(tmp_path, kind):
    folder = tiny.save_model(kind, tmp_path, cls_token_id=0, sep_token_id=2)
    seen, unseen, found = torch.tensor([[0, 5, 1, 9, 5]]), torch.tensor([[0, 30, 1, 9, 44]]), []
    for narrow in (True, False):
        model = AutoModel.from_pretrained(folder)
        if narrow:
            seen_embeddings.narrow(model, seen.unique().numpy())
            assert len(model.get_input_embeddings().weight) <= 5
        optimizer = torch.optim.AdamW(model.get_input_embeddings().parameters(), weight_decay=3)
        for lr in (0.02, 0.05, 0.01):
            optimizer.param_groups[0]["lr"] = lr
            optimizer.zero_grad()
            model(seen).last_hidden_state[..., 0].sum().backward()
            optimizer.step()
        states = model(unseen).last_hidden_state
        seen_embeddings.widen(model)
        assert type(model.get_input_embeddings()) is torch.nn.Embedding
        found.append((states, model.state_dict()))
    torch.testing.assert_close(*found, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(("precision", "error"), [("32-true", 1e-5), ("bf16-mixed", 0.02)])
def test_a_fit_optimises_the_seen_rows_and_saves_ordinary_weights(project, tmp_path, precision, error):
    job, shapes, rates = project.job(*DECAY, "epochs=2", f"trainer.precision={precision}"), set(), []

    class Watch(Callback):
        def on_before_optimizer_step(self, trainer, module, optimizer):
            shapes.add(optimizer.param_groups[0]["params"][0].shape)
            rates.append(optimizer.param_groups[0]["lr"])

    model = trained(job, tmp_path / "scratch", Watch())
    model.save(tmp_path)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "encoder")
    seen = {token for ids in tokenizer(list(job.data.corpus.train.texts.first)).input_ids for token in ids}
    assert shapes == {(len(seen) + 1, 16)}

    saved, report = AutoModel.from_pretrained(tmp_path / "encoder", output_loading_info=True)
    assert not report["unexpected_keys"]
    assert all(name.startswith("pooler.") for name in report["missing_keys"])
    for name, weight in saved.encoder.named_parameters():  # the masters, not their working copies
        assert weight.dtype == torch.float32
        assert not weight.equal(weight.bfloat16().float()), name
    before = AutoModel.from_pretrained(project.model).embeddings.word_embeddings.weight
    decayed = before * (1 - 2 * torch.tensor(rates)).prod()
    only_decayed = torch.isclose(saved.embeddings.word_embeddings.weight, decayed).all(1)
    assert set((~only_decayed).nonzero().flatten().tolist()) == seen
    expected = saved(**tokenizer("red zebra", return_tensors="pt")).last_hidden_state.mean(1)
    torch.testing.assert_close(model.encoder.embed(Texts(["red zebra"])), expected, atol=error, rtol=1e-4)


@pytest.mark.parametrize("pooling", ["first", "mean"])
def test_a_fast_fit_ends_where_plain_adamw_on_the_plain_forward_pass_does(project, tmp_path, pooling):
    still = tiny.save_model("bert", tmp_path / "still", hidden_dropout_prob=0, attention_probs_dropout_prob=0)
    options = [*DECAY, f"model.name={still}", f"model.pooling={pooling}"]
    fast, plain = (
        trained(project.job(*options, f"model.fast={on}"), tmp_path / on).state_dict()
        for on in ("true", "false")
    )
    assert fast.keys() == plain.keys()
    for name in fast:
        if not name.endswith("key.bias"):  # whose gradient is only rounding, which AdamW scales up
            torch.testing.assert_close(fast[name], plain[name], atol=2e-4, rtol=0)


def test_a_checkpoint_with_every_row_resumes_and_so_does_the_next(project, monkeypatch, capsys):
    job = project.job(*DECAY, "epochs=3")
    with monkeypatch.context() as patch:
        patch.setattr(seen_embeddings, "narrow", Mock())
        unbroken = trained(job, project.folder / "unbroken")
        with pytest.raises(Stop):
            trained(job, project.folder / "broken", StopIn(2))
    with pytest.raises(Stop):
        trained(job, project.folder / "broken", StopIn(3))
    resumed = trained(job, project.folder / "broken")
    assert capsys.readouterr().err.count("Resuming") == 2
    texts = Texts(["red zebra", "my job is blue"])
    torch.testing.assert_close(resumed.encoder.embed(texts), unbroken.encoder.embed(texts), atol=1e-4, rtol=0)


@pytest.mark.parametrize(("kind", "fast"), [("olmo2", True), ("olmo2", False), ("gpt2", True)])
def test_attention_never_runs_with_cudnn_allowed(project, tiny_models, monkeypatch, kind, fast):
    allowed, attention = [], torch.nn.functional.scaled_dot_product_attention

    def watched(*args, **kwargs):
        allowed.append(torch.backends.cuda.cudnn_sdp_enabled())
        return attention(*args, **kwargs)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", watched)
    options = ["model=olmo", f"model.name={tiny_models(kind)}", f"model.fast={fast}"]  # which recomputes
    trained(project.job(*options, "epochs=1", "+trainer.limit_train_batches=1"), project.folder)
    assert set(allowed) == {False}
    assert torch.backends.cuda.cudnn_sdp_enabled()
