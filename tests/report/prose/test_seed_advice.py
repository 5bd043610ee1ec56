import numpy as np
import pytest

import hlv


@pytest.mark.parametrize("method", ["ngrams", "svm"])
@pytest.mark.parametrize("split", ["folds=null", "folds=3"])
def test_more_seeds_are_advised_only_where_they_change_the_predictions(project, method, split):
    first, second = (project.job(f"method={method}", split, f"seed={seed}").run() for seed in (0, 1))
    seed_matters = not np.array_equal(first.predictions().pred, second.predictions().pred)
    hlv.compare(first.folder, out=project.folder / "report")
    page = (project.folder / "report" / "report.html").read_text()
    assert seed_matters == (method == "svm") == ("Add seeds with" in page)
