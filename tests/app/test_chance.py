from collections import Counter
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from reviewapp.allocation.chance import balanced_orders, share_out, split_evenly

chances = st.integers(0, 2**32).map(Random)


def spread(counts, keys):
    return max(counts[key] for key in keys) - min(counts[key] for key in keys)


@given(st.integers(2, 8), st.integers(1, 4), st.integers(1, 60), chances)
def test_each_arm_is_shown_once_a_case_and_is_first_equally_often(arms, at_most, cases, chance):
    orders = balanced_orders(range(arms), cases, chance)
    readings = [split_evenly(order, at_most) for order in orders]
    assert len(readings) == cases
    for of_case in readings:
        assert sorted(arm for shown in of_case for arm in shown) == list(range(arms))
        assert max(map(len, of_case)) <= at_most
    first = Counter(shown[0] for of_case in readings for shown in of_case)
    assert spread(first, range(arms)) <= 1


def test_one_case_s_order_does_not_foretell_the_next():
    chance = Random(1)
    draws = [balanced_orders("xy", 50, chance) for _ in range(400)]
    assert 0.42 < sum(orders[0] == orders[1] for orders in draws) / 400 < 0.56  # 24/49 expected


@given(st.integers(1, 40), st.integers(1, 7), st.integers(1, 4), chances)
def test_cases_are_shared_out_evenly(cases, readers, per_case, chance):
    eligible = dict.fromkeys(range(cases), range(readers))
    shares = share_out(eligible, {}, per_case=per_case, chance=chance)
    assert {len(share) for share in shares.values()} == {min(per_case, readers)}
    assert spread(Counter(r for share in shares.values() for r in share), range(readers)) <= 1


@given(st.integers(1, 30), st.integers(2, 5), st.integers(0, 30), chances)
def test_a_newcomer_gets_only_cases_that_nobody_has_begun(cases, readers, begun, chance):
    held = share_out(dict.fromkeys(range(cases), range(readers)), {}, per_case=2, chance=chance)
    movable = {(case, reader) for case in range(begun, cases) for reader in held[case]}
    eligible = dict.fromkeys(range(cases), range(readers + 1))
    shares = share_out(eligible, held, per_case=2, movable=movable, chance=chance)
    assert {len(share) for share in shares.values()} == {2}
    assert all(shares[case] == held[case] for case in range(min(begun, cases)))
    if not begun:
        load = Counter(reader for share in shares.values() for reader in share)
        assert spread(load, range(readers + 1)) <= 1
