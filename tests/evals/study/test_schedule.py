from collections import Counter, deque

from pairwatch.evals.study import Study
from pairwatch.evals.study.schedule import Schedule, Station
from pairwatch.evals.study.study import Server


def station(models, node="", **limits):
    return Station(Server(**limits), node, offers=set(models))


def work_through(pairs, stations, seeds=4):
    """Runs end in the order that they start. Returns the loads, and the most at once."""
    cells = Study(pairs=[list(p) for p in pairs], tasks=["sum-two"], seeds=range(seeds)).cells()
    cells.sort(key=lambda cell: cell.context.seed)  # The order that would reload most.
    schedule, running = Schedule(cells, stations), deque()
    loads, most, done = Counter(), 0, 0
    while True:
        before = {each: set(each.loaded) for each in stations}
        if booking := schedule.book():
            running.append(booking)
            most = max(most, len(running))
            for each in booking.shares:
                loads.update(set(each.loaded) - before[each])
                assert each.runs <= each.server.concurrency
                assert len(each.in_use) <= each.server.max_loaded
        elif running:
            schedule.release(running.popleft())
            done += 1
        else:
            assert done == len(cells)
            return loads, most


def test_one_server_loads_each_model_once_where_an_order_allows_it():
    loads, most = work_through(["ab", "cd", "bc", "aa"], [station("abcd", concurrency=3)])
    assert (loads, most) == (Counter("abcd"), 3)


def test_equal_servers_each_keep_to_their_own_pair():
    loads, most = work_through(["ab", "cd"], [station("abcd"), station("abcd")])
    assert (loads, most) == (Counter("abcd"), 2)


def test_equal_servers_share_the_only_pair():
    assert work_through(["ab"], [station("ab"), station("ab")]) == (Counter("aabb"), 2)


def test_a_server_with_room_runs_different_pairs_at_once():
    pairs = ["ab", "cd"]
    assert work_through(pairs, [station("abcd", concurrency=2)], seeds=1)[1] == 1
    assert work_through(pairs, [station("abcd", concurrency=2, max_loaded=4)], seeds=1)[1] == 2


def test_a_pair_spans_two_servers_within_the_limit_of_each():
    stations = [station("a", concurrency=2), station("b", concurrency=5)]
    assert work_through(["ab"], stations) == (Counter("ab"), 2)


def test_a_pair_cannot_span_the_local_servers_of_two_nodes():
    cells = Study(pairs=[["a", "b"]], tasks=["sum-two"]).cells()
    one, other, named = station("a", "node-1"), station("b", "node-2"), station("b")
    assert Schedule(cells, [one, other]).book() is None
    assert Schedule(cells, [one, other, named]).book().places == {"a": one, "b": named}
