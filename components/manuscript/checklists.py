"""What REMARK and TRIPOD+AI ask of a report, in our own words, with what a run answers and what its author must add."""

from typing import NamedTuple

import pandas as pd

from components.cards import Card
from components.manuscript.answers import Answers, answers_of
from components.manuscript.contents import Manuscript

COLUMNS = ["Item", "What is asked", "What this run answers", "What you must add"]
NO_ANSWER = "Nothing."
NOT_THE_FORM = " This is a paraphrase, numbered as the original. Journals want the official form."


class Item(NamedTuple):
    number: str
    asked: str
    answered: str
    to_add: str


def checklist_cards(manuscript: Manuscript) -> list[Card]:
    """Return both checklists, answered for this run."""
    answers = answers_of(manuscript)
    return [
        _card("REMARK", "For studies of tumour markers (McShane and others, 2005).", _remark(answers)),
        _card("TRIPOD+AI", "For studies of prediction models (Collins and others, 2024).", _tripod(answers)),
    ]


def _card(title: str, guide: str, items: list[Item]) -> Card:
    rows = [item._replace(answered=item.answered.strip() or NO_ANSWER) for item in items]
    return Card(title, guide + NOT_THE_FORM, table=pd.DataFrame(rows, columns=COLUMNS), wide=True, in_full=True)


def _remark(run: Answers) -> list[Item]:
    adjust = "Test the marker beside the established factors: set 'Adjust for' in the cohort."
    return [
        Item("1", "Which marker, to what end, and what was expected beforehand", run.marker,
             "The aim, and which hypotheses you fixed before seeing outcomes."),
        Item("2", "Who the patients were, and who could take part", run.selection,
             "Disease, stage, source, and the study's own rules of entry."),
        Item("3", "How they were treated, and who decided that", "",
             "The treatments, and whether they were randomised. One arm cannot show that a marker is predictive."),
        Item("4", "The tissue, and how it was kept", "", "The kind of specimen, any controls, fixation and storage."),
        Item("5", "How the marker was measured", run.preparation,
             "The platform and protocol, quality control, repeatability, and any blinding to outcomes."),
        Item("6", "How and when cases were gathered and followed", run.follow_up,
             "Whether the design was prospective, any matching, and the dates of entry and of last follow-up."),
        Item("7", "What each endpoint means", run.endpoints,
             "What counts as an event or a response, and when time starts."),
        Item("8", "Every variable that was considered", run.covariates,
             "Any other marker, drug, cohort or option that you tried. A run knows only itself."),
        Item("9", "Why the study has this size", run.size, "The reason, and any planned effect and power."),
        Item("10", "The statistical methods, with their assumptions and the treatment of gaps",
             f"{run.methods} {run.gaps}", "Anything that you did outside Markerlab."),
        Item("11", "How marker values were used, and where a cutoff came from", run.cutoffs,
             "Whether you looked at other cutoffs."),
        Item("12", "How many patients reached each analysis, and why others did not", run.flow,
             "Those lost before the data came into Markerlab, and the events in each subgroup that you stress."),
        Item("13", "Age, sex, established factors and the marker, with the gaps in each", run.characteristics,
             "Any of these that the table lacks."),
        Item("14", "How the marker goes with established factors", run.characteristics,
             "A comment on any imbalance."),
        Item("15", "The marker alone against the outcome, with its effect and survival curves", run.effects,
             "The same for other variables that you analysed."),
        Item("16", "The main model with several variables, and each one's effect and interval", run.adjusted,
             "Why you chose these variables." if run.adjusted else adjust),
        Item("17", "The marker beside established factors, significant or not", run.adjusted,
             "Whether these are all the established ones." if run.adjusted else adjust),
        Item("18", "Further checks: assumptions, sensitivity and validation", run.checks, "Checks made elsewhere."),
        Item("19", "What the results mean, and where they fall short", run.limits,
             "Your reading, beside other studies and your own hypotheses."),
        Item("20", "What follows for research and for care", "", "What would have to be shown before clinical use."),
    ]  # fmt: skip


def _tripod(run: Answers) -> list[Item]:
    not_refitted = "Markerlab does not refit a model to the cohorts that it is tested on."
    return [
        Item("1", "A title that names the kind of study, the population and the outcome", run.marker, "The title."),
        Item("2", "An abstract with aims, data, methods and results", run.verdict,
             "The abstract. TRIPOD+AI has a separate list for it."),
        Item("3a", "The clinical need, and the models that exist", "", "Why this model is needed."),
        Item("3b", "Whom the model is for, who would use it, and at what point of care", "", "All of it."),
        Item("3c", "Known inequalities of health between groups of people", "", "Those that bear on this disease."),
        Item("4", "The aims, and whether a model is built, tested or both", run.aim, "The aims in your words."),
        Item("5a", "Where the data for building and for testing came from", run.sources,
             "Each source's design and citation, why you chose it, and how typical it is."),
        Item("5b", "When the data were gathered", "", "The dates of first and last entry, and of last follow-up."),
        Item("6a", "The setting", "", "The kind of care, and the number and places of the centres."),
        Item("6b", "Who could take part", run.selection, "The study's own rules of entry."),
        Item("6c", "The treatments, and how the analysis dealt with them", "",
             "The treatments, and which arms were used."),
        Item("7", "How the data were prepared and checked", run.preparation,
             "Every step before and during the import, and whether it was the same for all groups of people."),
        Item("8a", "The outcome and its time frame", run.endpoints,
             "Its definition, why you chose it, and whether it was assessed alike in all groups of people."),
        Item("8b", "Who judged the outcome, if that takes judgement", "", "Their training and background."),
        Item("8c", "Whether the outcome was assessed blind", "", "How, or that it was not."),
        Item("9a", "Which predictors were candidates, and any early selection", run.methods,
             "Any filtering of genes before the import."),
        Item("9b", "What the predictors are, and how and when they were measured", "Gene expression.",
             "The platform, when samples were taken, and whether the laboratory was blind to outcomes."),
        Item("9c", "Who judged the predictors, if that takes judgement", "",
             "Their training and background, for any clinical variable that needs it."),
        Item("10", "Why there are enough samples", run.size, "The reason, for building and for testing."),
        Item("11", "What was done about gaps", run.gaps, "Why values are missing."),
        Item("12a", "How the data were divided between building and testing", run.methods, "Why they were so divided."),
        Item("12b", "How predictors were scaled or transformed", run.methods, "Any transform before the import."),
        Item("12c", "The kind of model, its tuning and its internal validation", run.methods,
             "Why you chose this method, and any others that you tried."),
        Item("12d", "How differences between centres or studies were dealt with", run.strata,
             "Any centres that the data do not name."),
        Item("12e", "The measures and plots by which the model was judged", run.effects, "Why you chose them."),
        Item("12f", "How the model was updated after testing", not_refitted, "Any recalibration of your own."),
        Item("12g", "How the tested predictions were calculated", run.model, "Anything done outside Markerlab."),
        Item("13", "What was done about unequal classes", run.classes, "Any balancing that you did before the import."),
        Item("14", "What was done about fairness between groups of people", run.subgroups,
             "Whether you compared the model by sex, age or ancestry. Markerlab corrects for none of them."),
        Item("15", "What the model gives out, and any threshold", f"{run.output} {run.cutoffs}",
             "Why this threshold suits the intended use."),
        Item("16", "How the testing data differ from the training data", run.preparation,
             "Differences in setting, entry, outcome and platform."),
        Item("17", "Ethical approval and consent", "", "The committee, and the consent or its waiver."),
        Item("18a", "Funding", "", "The funders, and their part in the work."),
        Item("18b", "Conflicts of interest", "", "Those of every author."),
        Item("18c", "The protocol", "", "Where it can be read, or that there was none."),
        Item("18d", "Registration", "", "The register and number, or that there is none."),
        Item("18e", "Access to the data", run.sources, "Where they can be had."),
        Item("18f", "Access to the code", run.record, "Where Markerlab, the run's spec and your own code can be had."),
        Item("19", "How patients and the public took part", "", "How, or that they did not."),
        Item("20a", "The flow of participants, with their outcomes and follow-up", f"{run.flow} {run.follow_up}",
             "Those lost before the data came into Markerlab."),
        Item("20b", "Who the participants were, in each source", run.characteristics,
             "Dates, treatments, and differences between groups of people."),
        Item("20c", "How those tested compare with those learnt from", "",
             "The comparison. For a table of training patients, name them as a cohort too."),
        Item("21", "The numbers of participants and events in each analysis", run.size,
             "Those of any analysis outside this run."),
        Item("22", "The whole model, so that others can use it", run.model,
             "Where it is deposited, and on what terms."),
        Item("23a", "Performance with intervals, also in subgroups", f"{run.effects} {run.subgroups}",
             "Calibration and clinical usefulness, if you claim a risk."),
        Item("23b", "How performance differs between centres or studies", run.studies, "A comment on any difference."),
        Item("24", "The results of any updating", not_refitted, "The updated model and how it did, if you made one."),
        Item("25", "What the results mean", run.verdict, "Your reading, beside other studies, and as to fairness."),
        Item("26", "Limits, and the bias that they may cause", run.limits, "Those of the design and of the samples."),
        Item("27a", "What to do with poor or missing input in practice", run.refusal,
             "The quality control of the assay."),
        Item("27b", "What users must do, and what skill that takes", "", "Who would run the test, with what training."),
        Item("27c", "The next studies", "", "What is to be shown next, and in whom."),
    ]  # fmt: skip
