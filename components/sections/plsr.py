from components.cards import Tabs
from components.sections import answer, genes, validation

TABS: Tabs = {
    "Answer": answer.ANSWER,
    "Cohorts": [validation.cohort_detail],
    "Signature": [genes.signature],
    "Pathways": [genes.enrichment],
    "Genes": [genes.gene_view],
}
