"""The signature's network (Li 2015, Fig. 2): its genes' interactions, the genes that link them, and mutations."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import UserError
from analysis.evidence.associations import AssociationOptions, Events, associate, count_extremes, load_events
from analysis.evidence.parent import Parent, parents
from analysis.fields import option
from analysis.method import Inputs, Method, Outputs, Shard, Stage
from analysis.result import Result, Summary
from analysis.stats.effect import Figures
from analysis.stats.enrichment import benjamini_hochberg, hypergeometric_tail
from analysis.tables import Tables
from analysis.wording import listed, suggest

MIN_TOUCHED = 2
MAX_MUTATED = 15


class NetworkOptions(AssociationOptions):
    """The options of `network`."""

    network: str = option("STRING", "Interactions", max_length=200, choices="networks", basic=True)
    """A bundled network, or one that you uploaded, which may have directions and signs."""
    genes: int = option(60, "Signature genes", ge=2, le=110, basic=True)
    """Of a larger signature, this many of the heaviest genes are used."""
    linkers: int = option(12, "Most linker genes drawn", ge=0, le=25)
    """A linker is outside the signature, and touches more of its genes than its degree predicts."""


class NetworkFigures(Figures):
    """The network that was drawn, and the q-value below which a gene links the signature."""

    network: str
    max_q: float


@dataclass(frozen=True)
class Plan:
    """The model's run, and its genetic events if it has any."""

    inputs: Inputs
    options: NetworkOptions
    parent: Parent
    events: Events | None
    notes: list[str]


def prepare(inputs: Inputs, options: NetworkOptions) -> Plan:
    """Return the plan, or refuse an unknown network."""
    parent = parents(inputs)[0]
    if options.network not in inputs.networks:
        hint = suggest(options.network, inputs.networks)
        raise UserError(f"There is no network called '{options.network}'. {hint}", field="options.network")
    try:
        return Plan(inputs, options, parent, load_events(inputs, options), [])
    except UserError as reason:
        return Plan(inputs, options, parent, None, [f"No mutations are marked. {reason}"])


def check(inputs: Inputs, options: NetworkOptions) -> list[Stage]:
    """Return the stages: those that test the genetic events, if there are any."""
    events = prepare(inputs, options).events
    return events.stages() if events else [Stage("Finding interactions", 1, 1)]


def shard(plan: Plan, part: Shard) -> Tables:
    """Return one shard of the genetic events' permutations."""
    return count_extremes(plan.events, part) if plan.events else {}


def finish(plan: Plan, outputs: Outputs) -> Result:
    """Choose the genes and interactions to draw, and return the result."""
    options, edges = plan.options, plan.inputs.networks[plan.options.network]
    edges = edges.loc[edges["source"] != edges["target"], ["source", "target", "sign", "directed"]]
    whole = plan.parent.signature().query("weight != 0")
    signature = whole.head(options.genes).rename(columns={"direction": "role"})
    linkers = find_linkers(edges, pd.Index(signature["gene"]), _candidates(plan.parent, edges))
    significant = linkers[linkers["q"] < options.max_q]
    varied = significant.drop_duplicates("touched")  # a gene family would fill the figure with one link
    nodes = pd.DataFrame({"gene": [*signature["gene"], *varied["gene"][: options.linkers]]})
    nodes = nodes.merge(signature, how="left").fillna({"role": "linker"})
    mutations = _mutated_genes(associate(plan.events, outputs)) if plan.events else pd.Series(dtype=object)
    nodes = _add_mutated(nodes, edges, mutations)
    drawn = edges[edges["source"].isin(nodes["gene"]) & edges["target"].isin(nodes["gene"])]

    among = drawn[drawn["source"].isin(signature["gene"]) & drawn["target"].isin(signature["gene"])]
    joined = len({*among["source"], *among["target"]})
    which = f"{len(signature)} {'heaviest ' if len(signature) < len(whole) else ''}signature genes"
    linked = f"They are linked by {listed(significant['gene'], 3)}" if len(significant) else "No other gene links them"
    absent = (~signature["gene"].isin({*edges["source"], *edges["target"]})).sum()
    summary = Summary(
        verdict=None,
        sentence=f"In {options.network}, {joined or 'none'} of the {which} interact with each other. "
        f"{linked} (q < {options.max_q:g}).",
        notes=[*plan.notes, *([f"{options.network} lacks {absent} of the {which}."] if absent else [])],
        methods_text=(
            f"Interactions among the {which} were taken from {options.network}. Every other gene of the network was "
            "tested for touching more of them than expected from its number of partners among the genes that the model "
            f"could have chosen (hypergeometric test; at least {MIN_TOUCHED} touched, Benjamini-Hochberg "
            f"q < {options.max_q:g})."
            + (" Genes whose mutations go with the response in a permutation test were marked." if plan.events else "")
        ),
        figures=NetworkFigures(network=options.network, max_q=options.max_q),
    )
    return Result(summary, {"network_genes": nodes, "network_edges": drawn.reset_index(drop=True), "linkers": linkers})


def _candidates(parent: Parent, edges: pd.DataFrame) -> pd.Index:
    """The genes that could have been in the signature: those of training or, if it was given, any of the network."""
    if parent.model.training:
        return parent.model.reference.genes.index
    return pd.Index(pd.concat([edges["source"], edges["target"]]).unique())


def find_linkers(edges: pd.DataFrame, signature: pd.Index, candidates: pd.Index) -> pd.DataFrame:
    """Genes outside the signature that touch several of its genes, by rising p.

    Partners count only if they are `candidates`, the genes that could have been in the signature. Direction is ignored.
    """
    codes, genes = pd.factorize(np.concatenate([edges["source"].to_numpy(), edges["target"].to_numpy()]))
    gene, partner = np.divmod(pd.unique(codes * len(genes) + np.roll(codes, len(edges))), max(len(genes), 1))
    genes = pd.Index(genes)
    chosen, possible = genes.isin(signature), genes.isin(candidates)
    touches, partners = (np.bincount(gene[kind[partner]], minlength=len(genes)) for kind in (chosen, possible))
    tested = ~chosen & (partners >= MIN_TOUCHED)
    table = pd.DataFrame({"gene": genes[tested], "touches": touches[tested], "partners": partners[tested]})
    table["expected"] = table["partners"] * chosen.sum() / max(possible.sum(), 1)
    table["p"] = hypergeometric_tail(touches[tested], int(possible.sum()), partners[tested], int(chosen.sum()))
    table["q"] = benjamini_hochberg(table["p"].to_numpy())
    touched = pd.Series(genes[partner[chosen[partner]]]).groupby(genes[gene[chosen[partner]]])
    table = table[table["touches"] >= MIN_TOUCHED].sort_values(["p", "gene"], ignore_index=True)
    return table.assign(touched=[", ".join(sorted(touched.get_group(name))) for name in table["gene"]])


def _mutated_genes(associations: pd.DataFrame) -> pd.Series:
    """By gene, the direction of its strongest associated event. "BRAF_mut" and "BRAF V600E" are events of BRAF."""
    found = associations[associations["associated"]]
    genes = [re.split(r"[\s_:.(]", str(event))[0] for event in found["event"]]
    directions = pd.Series(found["direction"].to_numpy(), index=genes)
    return directions[~directions.index.duplicated()]


def _add_mutated(nodes: pd.DataFrame, edges: pd.DataFrame, mutations: pd.Series) -> pd.DataFrame:
    """Mark the mutated genes, and bring in those that touch the network."""
    beside = {
        *edges["target"][edges["source"].isin(nodes["gene"])],
        *edges["source"][edges["target"].isin(nodes["gene"])],
    }
    joining = [gene for gene in mutations.index if gene in beside - set(nodes["gene"])][:MAX_MUTATED]
    nodes = nodes.set_index("gene").reindex([*nodes["gene"], *joining]).fillna({"role": "mutated"}).reset_index()
    return nodes.assign(mutation=[mutations.get(gene, "") for gene in nodes["gene"]])


METHOD = Method(
    name="network",
    title="Signature network",
    description="Draws how the signature's genes interact, which genes link them, and which mutations lie beside them.",
    learns_from=(),
    options=NetworkOptions,
    check=check,
    prepare=prepare,
    shard=shard,
    finish=finish,
    takes_cohorts=False,
)
