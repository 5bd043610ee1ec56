import numpy as np
import pytest

from hlv.core.errors import InputError
from hlv.core.traits import grouped, traits_of_newcomer, values_of
from hlv.models.annotators.juries import Pool

STATED = {
    "age": ("19", "25", "29", "30", "34", "39", "41", "47", "52", "68", None),
    "gender": ("f", "m", "f", "f", "m", "f", None, "m", "f", "m", "f"),
}
KNOWN = grouped(STATED, crosses=["gender", "age"])


def texts(numbers):
    return tuple(map(str, numbers))


def test_ages_fall_into_decades_and_thin_ends_join_their_neighbours():
    assert KNOWN["age"] == (*["under 30"] * 3, *["30-39"] * 3, *["40-49"] * 2, *["50 and over"] * 2, None)
    assert KNOWN["gender+age"][3:7] == ("f+30-39", "m+30-39", "f+30-39", None)
    assert KNOWN["gender+age"][-1] is None


@pytest.mark.parametrize(
    "values",
    [
        texts([1, 2, 3] * 9),
        texts([1, 2, 3, 4, 5, 6]),
        texts([*range(11)] * 3),
        texts([1, 2, 99] * 9),
        tuple(f"{n:03}" for n in range(40)),
        ("nan", "inf", "1e3", "a", "b", *texts(range(20, 33))),
        (None, None),
    ],
)
def test_codes_scales_and_words_are_not_binned(values):
    assert grouped({"code": values}) == {"code": values}


@pytest.mark.parametrize("seed", range(20))
def test_any_numbers_get_a_few_bins_that_place_their_own_people(seed):
    rng = np.random.default_rng(seed)
    drawn = rng.lognormal(rng.uniform(0, 9), 1, rng.integers(30, 300)) - rng.choice([0, 50])
    values = (*(f"{n:.{2 if np.ptp(drawn) < 500 else 0}f}" for n in drawn), "rather not say")
    traits = grouped({"x": values})
    sizes = [traits["x"].count(value) for value in values_of(traits["x"])[:-1]]
    assert 2 <= len(sizes) <= 10 and min(sizes) >= len(drawn) / 20
    assert tuple(traits_of_newcomer(traits, {"x": value})["x"] for value in values) == traits["x"]
    assert grouped(traits) == traits


def test_own_cut_points_start_their_bins():
    assert values_of(grouped(STATED, {"Age": [50, 30]})["age"]) == ["under 30", "30-49", "50 and over"]
    assert grouped(STATED, {"age": None}) == STATED
    halves = grouped({"x": ("0.1", "0.5", "1")}, {"x": [0.5, 1]})["x"]
    assert halves == ("under 0.5", "0.5 to under 1", "1 and over")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bins": {"agee": [30]}}, "data.trait_bins. Did you mean 'age'"),
        ({"bins": {"gender": [30]}}, "gender has none"),
        ({"crosses": ["gendr", "age"]}, "data.cross_traits. Did you mean 'gender'"),
        ({"crosses": ["age"]}, "two different traits"),
        ({"crosses": [["age", "age"]]}, "two different traits"),
    ],
)
def test_a_wrong_setting_is_explained(settings, message):
    with pytest.raises(InputError, match=message):
        grouped(STATED, **settings)


def test_a_new_person_gets_the_values_that_the_model_knows():
    expected = {"age": "30-39", "gender": "f", "gender+age": "f+30-39"}
    assert traits_of_newcomer(KNOWN, {"Age": 39.5, "gender": "F"}) == expected
    assert traits_of_newcomer(KNOWN, {"age": "90", "gender": None}) == {"age": "50 and over"}
    assert traits_of_newcomer(KNOWN, {"age": "44", "gender": "f"}) == {
        "age": "40-49",
        "gender": "f",
    }  # nobody is both
    survey = {"age": ("18-24", "25 to 64", "65+")}
    assert [traits_of_newcomer(survey, {"age": age})["age"] for age in (24, 25, 65)] == list(survey["age"])


@pytest.mark.parametrize(
    ("given", "message"),
    [({"gendr": "f"}, "Did you mean 'gender'"), ({"age": "old"}, "Choose from: under 30, 30-39, 40-49")],
)
def test_an_unknown_trait_or_value_of_a_person_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        traits_of_newcomer(KNOWN, given)


def jury(traits, name):
    return np.flatnonzero(Pool(texts(range(11)), traits, np.ones(11, bool)).group_weights({name: 1})).tolist()


@pytest.mark.parametrize("traits", [STATED, grouped(STATED), KNOWN], ids=["stored", "binned", "crossed"])
def test_juries_take_bins_and_crosses_whatever_the_model_stores(traits):
    assert jury(traits, "age=30-39") == [3, 4, 5]
    for name in ("gender=f+age=30-39", "gender+age=f+30-39", "age+gender=30-39+f"):
        assert jury(traits, name) == [3, 5]
    assert jury(traits, "age=34") == ([4] if traits is STATED else [3, 4, 5])
    with pytest.raises(InputError, match="No annotator is in"):
        jury(traits, "gender=f+age=40-49")
    with pytest.raises(InputError, match="Did you mean 'gender'"):
        jury(traits, "gendr=f")
    with pytest.raises(InputError, match=r"Unknown trait 'height'.*age, gender"):
        jury(traits, "gender=f+height=180")
    assert jury(traits, "34") == jury(traits, "age=34")
