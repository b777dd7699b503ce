"""A mistake in a source that the user wrote fails one node, and says why."""

import pytest

from graphcrawl import crawl
from graphcrawl.sources import Expansion, Source, SourceSession, Task


class Answers(Source):
    def __init__(self, answers):
        self.answers = answers

    def open(self, seeds, context):
        session = Session(seeds)
        session.answers = self.answers
        return session


class Session(SourceSession):
    def start(self, routes):
        pass

    def task(self, node, via):
        return Task(node, None)

    def step(self, task):
        return self.answers.get(task.node, Expansion())


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (None, "must return an Expansion"),
        (Expansion(links=["d"]), "links must be a dict"),
        (Expansion(links={None: {}}), "not None"),
        (Expansion("fail", "why"), "not 'fail'"),
    ],
)
def test_a_bad_answer_fails_its_node_alone(answer, cause):
    result = crawl("a", source=Answers({"a": Expansion(links={"b": {}, "c": {}}), "b": answer}))
    assert result.order == ["a", "b", "c"]
    assert cause in result.graph.nodes["b"]["reason"]


def test_an_attribute_cannot_pose_as_the_depth_and_a_tuple_is_one_seed():
    first = Expansion(attributes={"depth": 99}, links={(0, 1): {}})
    result = crawl((0, 0), source=Answers({(0, 0): first}), max_depth=2)
    assert result.order == [(0, 0), (0, 1)]
    assert result.graph.nodes[0, 0]["depth_"] == 99
