import networkx as nx
import numpy as np
from lxml import etree

from graphcrawl import Result
from graphcrawl.report import charts


def texts(sections):
    return [each.text for each in etree.fromstring(f"<p>{sections}</p>").iter("text") if each.text]


def test_axes_have_round_ticks_and_names_stay_text():
    curves = {"pagerank": {"<b>&": np.linspace(0, 1, 2500), "none": [], "nan": [float("nan")]}}
    assert texts(charts.curves(curves)) == [
        *("0", "500", "1,000", "1,500", "2,000", "2,500"),
        *("0%", "20%", "40%", "60%", "80%", "100%"),
        *("visits", "<b>&", "none", "nan"),
    ]


def test_one_page_is_enough_for_a_chart():
    graph = nx.DiGraph()
    graph.add_node("a", depth=0, order=0)
    assert texts(charts.depths(Result(graph))) == ["0", "0", "1", "depth", "nodes"]
    assert texts(charts.order(Result(graph))) == ["0", "0", "1", "visit", "depth"]
