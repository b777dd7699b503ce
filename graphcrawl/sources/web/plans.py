"""Each node's handler, params and request. Its first committed link decides them."""

from __future__ import annotations

from collections.abc import Container, Sequence

from graphcrawl.sources.web.handling import name_of
from graphcrawl.sources.web.onward import NO_PLAN
from graphcrawl.sources.web.yields import Target
from graphcrawl.traversal.expansion import Expansion, Node


class Plans(dict[Node, Target]):
    def adopt(self, expansion: Expansion, known: Container[Node]) -> None:
        """Decide for the new targets of a page that is being committed."""
        plans = expansion.plans
        if expansion.redirect is not None and expansion.carry and expansion.carry.plan:
            plans = {expansion.redirect: expansion.carry.plan}
        for target in expansion.links:
            if target not in known:
                self.setdefault(target, plans.get(target, NO_PLAN))

    def for_request(self, node: Node, via: Sequence[Expansion]) -> Target | None:
        """A redirect's target that has no plan of its own inherits the redirect's."""
        plan = self.get(node, via[-1].carry.plan if via and via[-1].carry else None)
        return None if plan is NO_PLAN else plan

    def kind(self, node: Node) -> str | None:
        plan = self.get(node, NO_PLAN)
        return getattr(plan, "kind", None) or (name_of(plan.handler) if plan.handler else None)
