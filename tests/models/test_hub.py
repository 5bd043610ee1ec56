"""A hub that is out of reach or refuses, played by a server on this machine."""

import http.server
import logging
import shutil
import threading

import huggingface_hub
import pytest
import transformers

import hlv
from hlv.core.errors import InputError
from hlv.core.votes import Texts
from hlv.models import hub
from hlv.models.views import Viewer

COMMIT = "c" * 40


@pytest.fixture
def requests(tmp_path, monkeypatch):
    """The paths that are asked of a hub on which every model is gated. Its cache is `tmp_path`."""
    asked = []

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_response(401)
            self.send_header("X-Error-Code", "GatedRepo")
            self.send_header("Content-Length", "0")
            self.end_headers()

        do_GET = do_HEAD

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        for name, value in {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": False,
        }.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", address)
        yield asked
        server.shutdown()


def put_in_cache(cache, name, model):
    repository = cache / f"models--{name.replace('/', '--')}"
    (repository / "refs").mkdir(parents=True)
    (repository / "refs/main").write_text(COMMIT)
    return shutil.copytree(model, repository / "snapshots" / COMMIT)


def test_a_cached_model_trains_and_predicts_without_a_word_to_the_hub(
    requests, tmp_path, project, tiny_model
):
    put_in_cache(tmp_path, "someone/cached", tiny_model)
    assert hub.is_downloaded("someone/cached") and hub.download_bytes("someone/cached") == 0
    run = project.job("model.name=someone/cached", "model.freeze=true", "epochs=1").run()
    assert run.record["model_revision"] == COMMIT
    assert len(hlv.predict(run.folder, ["my rent"])) == 1
    assert requests == []


def test_a_tokenizer_that_the_cache_lacks_is_asked_for_and_never_made_up(requests, tmp_path, tiny_model):
    snapshot = put_in_cache(tmp_path, "someone/half", tiny_model)
    for path in snapshot.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(InputError):
        Viewer.named("someone/half").views(Texts(["my rent"]))
    assert requests


def test_a_gated_model_says_to_accept_its_licence_and_log_in(requests, project):
    with pytest.raises(InputError, match=r"Accept its licence.*someone/gated.*hf auth login"):
        project.job("model.name=someone/gated").run()


def test_loading_a_model_leaves_log_levels_and_progress_bars_as_they_were(tiny_model, caplog):
    for library in ("transformers", "huggingface_hub"):
        caplog.set_level(logging.INFO, library)
    bars = transformers.logging.is_progress_bar_enabled(), huggingface_hub.utils.are_progress_bars_disabled()
    Viewer.named(str(tiny_model), max_tokens=9).views(Texts(["my rent"]))
    assert transformers.logging.get_verbosity() == huggingface_hub.logging.get_verbosity() == logging.INFO
    assert bars == (
        transformers.logging.is_progress_bar_enabled(),
        huggingface_hub.utils.are_progress_bars_disabled(),
    )
    assert transformers.logging.set_tqdm_hook(None) is None
