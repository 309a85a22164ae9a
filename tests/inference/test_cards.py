import json
from dataclasses import asdict, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference import ImagingError
from inference.networks.cards import Card, parse_card

TYPED = '{"name": "ours",\r\n "modalities": ["CT"], "cutoff": 0.3}'
CARD = Card(name="ours", modalities=["CT"], cutoff=0.3)
anything = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


@pytest.mark.parametrize(
    "content",
    [
        *(TYPED.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")),
        TYPED.replace('["CT"]', '"ct"').encode(),
        TYPED.replace('"cutoff"', '"Kind": "Network", "Cutoff"').encode(),
        json.dumps(asdict(CARD)).encode(),
    ],
)
def test_a_card_as_editors_save_it(content):
    assert parse_card(content) == CARD


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.3}", "0.3,}", "not JSON: .* at line 2"),
        ("cutoff", "cut_off", "did you mean cutoff"),
        ("0.3", '"0,3"', "cutoff must be a number"),
        ("0.3", "30", "cutoff must be a number"),
        ("0.3", "NaN", "cutoff must be a number"),
        ("0.3", '0.3, "cutoff": 0.5', "gives 'cutoff' twice"),
        ('"CT"', '"MRI"', "must list its modalities"),
        ('"modalities": ["CT"],', "", "must list its modalities"),
        ("0.3", '0.3, "format": 2', "newer SegJury"),
        ("0.3", '0.3, "kind": "pickle"', "not a known kind"),
        ("0.3", '0.3, "options": []', "options must be a table"),
        ("0.3", '0.3, "training_scans": ["case 1"]', "64 hexadecimal"),
        ("0.3", '0.3, "credit": "\\u001b[2J"', "one plain line"),
        ("0.3", '0.3, "architecture": "leuven-unet"', "needs its spacing_mm"),
        pytest.param("0.3", "[" * 100_000, "not JSON", id="nested"),
    ],
)
def test_a_mistake_is_named(old, new, cause):
    with pytest.raises(ImagingError, match=cause):
        parse_card(TYPED.replace(old, new).encode())


def test_a_checksum_may_be_in_capitals():
    assert parse_card(TYPED.encode(), checksum="AB12").checksum == "ab12"


@given(st.sampled_from(list(asdict(CARD))), anything)
def test_any_value_gives_a_card_or_one_line(key, value):
    try:
        outcome = parse_card(json.dumps({**asdict(CARD), key: value}).encode()).version
    except ImagingError as error:
        outcome = error.cause
    assert len(outcome.splitlines()) == 1


def test_the_version_follows_what_decides_a_mask():
    changes = {"cutoff": 0.4, "checksum": "a", "options": {"a": 1}, "preprocessing": {"b": 1}}
    versions = {replace(CARD, **{key: value}).version for key, value in changes.items()}
    assert len(versions | {CARD.version}) == 5
    assert replace(CARD, name="other", credit="Someone").version == CARD.version
