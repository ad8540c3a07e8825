"""The declared causal graph, and the identification of effects in it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import combinations

from square_ai.messages import Message
from square_ai.settings import Settings

PREDICTION_NODE = "(the prediction)"
"""The node for both `prediction` and `score`. Nodes are sorted by name, so renaming it changes the seeded results."""


class UnidentifiableEffectError(Exception):
    """The data and the graph do not determine an effect. `reason` is a clause that says why."""

    def __init__(self, reason: Message) -> None:
        super().__init__(reason)
        self.reason = reason


class CausalGraph:
    """The directed acyclic graph of `causal_graph`, plus an edge from each of `features` to the prediction.

    The constructor and the methods raise `UnidentifiableEffectError` where the graph does not permit a result.
    """

    parents: dict[str, set[str]]
    """The direct causes of every node."""
    unobserved_nodes: set[str]

    def __init__(self, settings: Settings) -> None:
        self.parents = _build_parent_sets(settings)
        self.unobserved_nodes = set(settings.unobserved) & self.parents.keys()
        sorted_parents = {node: sorted(self.parents[node]) for node in sorted(self.parents)}
        try:
            self._topological_order = list(TopologicalSorter(sorted_parents).static_order())
        except CycleError as error:
            _, cycle = error.args
            raise UnidentifiableEffectError(Message("probes.graph_has_cycle", cycle=" → ".join(cycle))) from None

    def get_observed_parents(self, node: str) -> set[str]:
        return self.parents[node] - self.unobserved_nodes

    def find_ancestors(self, nodes: Iterable[str]) -> set[str]:
        """Return `nodes` and all their direct and indirect causes."""
        return _find_reachable_nodes(nodes, self.parents)

    def find_descendants(self, attribute: str) -> set[str]:
        """Return the direct and indirect effects of `attribute`, without `attribute` itself."""
        if attribute not in self.parents:
            raise UnidentifiableEffectError(Message("probes.graph_omits_attribute", attribute=attribute))
        children: dict[str, set[str]] = defaultdict(set)
        for node, parents in self.parents.items():
            for parent in parents:
                children[parent].add(node)
        return _find_reachable_nodes(children[attribute], children)

    def find_adjustment_set(self, attribute: str) -> list[str]:
        """Return a minimal set of observed nodes that blocks every back-door path from `attribute` to the prediction.

        If any set blocks them, so do the observed ancestors of the two nodes that do not descend from `attribute`.
        """
        excluded_nodes = {attribute, PREDICTION_NODE, *self.find_descendants(attribute)}
        candidates = self.find_ancestors([attribute, PREDICTION_NODE]) - excluded_nodes
        observed_candidates = candidates - self.unobserved_nodes
        if not self._are_backdoor_paths_blocked(attribute, observed_candidates):
            raise UnidentifiableEffectError(self._describe_open_path(attribute, candidates))
        # The parents of the attribute are removed first, because adjusting for them costs the most precision.
        removal_order = sorted(observed_candidates, key=lambda node: (node not in self.parents[attribute], node))
        return sorted(self._prune_adjustment_set(attribute, observed_candidates, removal_order))

    def find_mediators(self, attribute: str, feature_names: Iterable[str]) -> list[str]:
        """Return the descendants of `attribute` that are features or cause one, in topological order."""
        mediators = self.find_descendants(attribute) & self.find_ancestors(feature_names)
        if unusable_nodes := mediators & (self.unobserved_nodes | {PREDICTION_NODE}):
            reason = Message("probes.graph_mediator_unobserved", attribute=attribute, nodes=sorted(unusable_nodes))
            raise UnidentifiableEffectError(reason)
        for mediator in sorted(mediators):
            if confounders := self._find_unobserved_confounders(mediator):
                reason = Message("probes.graph_mediator_confounded", mediator=mediator, confounders=confounders)
                raise UnidentifiableEffectError(reason)
        return [node for node in self._topological_order if node in mediators]

    def _find_unobserved_confounders(self, node: str) -> list[str]:
        """Return the unobserved parents of `node` that depend on its observed ones. Any other is part of its noise."""
        observed_ancestry = self.find_ancestors(self.get_observed_parents(node))
        unobserved_parents = self.parents[node] & self.unobserved_nodes
        return sorted(parent for parent in unobserved_parents if self.find_ancestors([parent]) & observed_ancestry)

    def _describe_open_path(self, attribute: str, candidates: set[str]) -> Message:
        """Return why the observed nodes among `candidates` do not block the back-door paths from `attribute`."""
        unobserved_candidates = candidates & self.unobserved_nodes
        required_nodes = self._prune_adjustment_set(attribute, candidates, sorted(unobserved_candidates))
        confounders = sorted(required_nodes & unobserved_candidates)
        if confounders and self._are_backdoor_paths_blocked(attribute, candidates):
            return Message("probes.graph_attribute_confounded", attribute=attribute, confounders=confounders)
        return Message("probes.graph_prediction_causes_attribute", attribute=attribute)

    def _prune_adjustment_set(self, attribute: str, nodes: set[str], removal_order: Iterable[str]) -> set[str]:
        """Return `nodes` without each node of `removal_order` that is not needed to block the back-door paths."""
        for node in removal_order:
            if self._are_backdoor_paths_blocked(attribute, nodes - {node}):
                nodes = nodes - {node}
        return nodes

    def _are_backdoor_paths_blocked(self, attribute: str, adjustment_set: set[str]) -> bool:
        """Return whether `adjustment_set` d-separates `attribute` from the prediction, ignoring its outgoing edges.

        That holds if removing the set disconnects the two in the moral graph of the ancestors of all these nodes.
        """
        parents = {node: causes - {attribute} for node, causes in self.parents.items()}
        moral_graph: dict[str, set[str]] = defaultdict(set)
        for node in _find_reachable_nodes([attribute, PREDICTION_NODE, *adjustment_set], parents):
            for left, right in combinations({node, *parents[node]} - adjustment_set, 2):
                moral_graph[left].add(right)
                moral_graph[right].add(left)
        return PREDICTION_NODE not in _find_reachable_nodes([attribute], moral_graph)


def _build_parent_sets(settings: Settings) -> dict[str, set[str]]:
    """Return the direct causes of each node, with `prediction` and `score` merged into `PREDICTION_NODE`."""

    def get_node(name: str) -> str:
        return PREDICTION_NODE if name in (settings.prediction, settings.score) else name

    parents: dict[str, set[str]] = {}
    for cause, effects in settings.causal_graph.items():
        parents.setdefault(get_node(cause), set())
        for effect in effects:
            effect_parents = parents.setdefault(get_node(effect), set())
            # An edge between `score` and `prediction` must not become a self-loop of the merged node.
            is_merged_edge = cause != effect and get_node(cause) == get_node(effect)
            if not is_merged_edge:
                effect_parents.add(get_node(cause))

    feature_names = set(settings.features or ())
    if missing_names := feature_names - parents.keys():
        raise UnidentifiableEffectError(Message("probes.graph_omits_features", features=sorted(missing_names)))
    parents.setdefault(PREDICTION_NODE, set()).update(feature_names)
    if not parents[PREDICTION_NODE]:
        raise UnidentifiableEffectError(Message("probes.graph_prediction_has_no_causes"))
    return parents


def _find_reachable_nodes(start_nodes: Iterable[str], adjacency: Mapping[str, set[str]]) -> set[str]:
    """Return `start_nodes` and all nodes that a path along `adjacency` reaches from them."""
    visited = set(start_nodes)
    pending = list(visited)
    while pending:
        unvisited = adjacency[pending.pop()] - visited
        visited |= unvisited
        pending.extend(unvisited)
    return visited
