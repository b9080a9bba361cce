"""The result tabs of the PLSR consensus: the answer, then its steps in order."""

from components.cards import Tabs
from components.sections import answer, enrichment, genes, validation
from components.sections.methods.plsr import consensus, models, patients, splits, training

TABS: Tabs = {
    "Answer": answer.ANSWER,
    "Cohorts": (validation.cohort_detail, patients.event_times),
    "Training": (training.responses, training.tissues, training.gene_funnel, training.gene_tests),
    "Splits": (splits.split_performance,),
    "Consensus": (consensus.forward_selection, consensus.model_overlap, consensus.pairwise_weights),
    "Signature": (models.side_by_side, genes.signature, models.core_genes),
    "Pathways": (enrichment.enriched_pathways,),
    "Genes": (genes.gene_view,),
}
