from bench.clients.bridge import measure


def test_the_benchmark_runs_and_no_change_of_floor_is_lost():
    figures = {figure.name: figure.value for figure in measure(rooms=30, seconds=2)}
    assert figures["Changes of floor sent"] > 5
    assert figures["Changes of floor lost"] == 0
