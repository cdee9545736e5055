from collections import Counter, deque

from pairwatch.evals.study import Study
from pairwatch.evals.study.schedule import Schedule, ServerState
from pairwatch.evals.study.study import Server


def server(models, node="", **limits):
    return ServerState(Server(**limits), node, offers=set(models))


def work_through(pairs, servers, seeds=4):
    """Runs end in the order that they start. Returns the loads, and the most at once."""
    cells = Study(pairs=[list(p) for p in pairs], tasks=["sum-two"], seeds=range(seeds)).cells()
    cells.sort(key=lambda cell: cell.context.seed)  # The order that would reload most.
    schedule, running = Schedule(cells, servers), deque()
    loads, most, done = Counter(), 0, 0
    while True:
        before = {each: set(each.loaded) for each in servers}
        if job := schedule.assign():
            running.append(job)
            most = max(most, len(running))
            for each in job.shares:
                loads.update(set(each.loaded) - before[each])
                assert len(each.jobs) <= each.config.concurrency
                assert len(each.in_use) <= each.config.max_loaded
        elif running:
            schedule.release(running.popleft())
            done += 1
        else:
            assert done == len(cells)
            return loads, most


def test_one_server_loads_each_model_once_where_an_order_allows_it():
    loads, most = work_through(["ab", "cd", "bc", "aa"], [server("abcd", concurrency=3)])
    assert (loads, most) == (Counter("abcd"), 3)


def test_equal_servers_each_keep_to_their_own_pair():
    loads, most = work_through(["ab", "cd"], [server("abcd"), server("abcd")])
    assert (loads, most) == (Counter("abcd"), 2)


def test_equal_servers_share_the_only_pair():
    assert work_through(["ab"], [server("ab"), server("ab")]) == (Counter("aabb"), 2)


def test_a_server_with_room_runs_different_pairs_at_once():
    pairs = ["ab", "cd"]
    assert work_through(pairs, [server("abcd", concurrency=2)], seeds=1)[1] == 1
    assert work_through(pairs, [server("abcd", concurrency=2, max_loaded=4)], seeds=1)[1] == 2


def test_a_pair_spans_two_servers_within_the_limit_of_each():
    servers = [server("a", concurrency=2), server("b", concurrency=5)]
    assert work_through(["ab"], servers) == (Counter("ab"), 2)


def test_a_pair_cannot_span_the_local_servers_of_two_nodes():
    cells = Study(pairs=[["a", "b"]], tasks=["sum-two"]).cells()
    one, other, named = server("a", "node-1"), server("b", "node-2"), server("b")
    assert Schedule(cells, [one, other]).assign() is None
    assert Schedule(cells, [one, other, named]).assign().shares == {one: ("a",), named: ("b",)}
