"""Commands that bring data in, list it and take it out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from commands.root import FILE, as_operator, json_option, markerlab


@markerlab.command("import")
@click.argument("name")
@click.option("--expression", type=FILE, required=True, help="The expression matrix.")
@click.option("--samples", type=FILE, multiple=True, help="Annotations and outcomes. May be repeated.")
@click.option("--responses", type=FILE, multiple=True, help="Drug responses. May be repeated.")
@click.option("--mutations", type=FILE, multiple=True, help="Genetic events. May be repeated.")
@click.option("--probes", type=FILE, help="A table from probes to genes.")
@click.option("--orientation", metavar="genes_in_rows|samples_in_rows", help="Which way round the matrix is.")
@click.option("--transform", metavar="none|log2|log2_cpm|logged_counts", help="How to bring the values to a log scale.")
@click.option("--collapse", metavar="mean|iqr", help="Which of a gene's several rows to keep.")
@click.option("--delimiter", metavar="tab|comma|semicolon|space|bar", help="The matrix's column separator.")
@click.option("--decimal", metavar="point|comma", help="The matrix's decimal mark.")
@click.option("--header-row", type=int, help="The matrix's row that names the columns.")
@click.option("--set", "answers", metavar="KEY=VALUE", multiple=True, help="Any other choice. May be repeated.")
@json_option
def import_(name: str, answers: Sequence[str], as_json: bool, **given: Any) -> None:
    """Import a dataset. Whatever no option settles is detected."""
    from commands.console_sources import import_files, print_import

    files = {role: given.pop(role) for role in ("expression", "samples", "responses", "mutations", "probes")}
    print_import(*import_files(*as_operator(), name, files, given, answers), as_json=as_json)


@markerlab.command()
@click.argument("name")
@click.argument("file", type=FILE)
def import_gene_sets(name: str, file: Path) -> None:
    """Import a collection of gene sets."""
    from importers.gene_sets import read_gene_sets
    from storage.gene_lists import save_gene_sets

    store, viewer = as_operator()
    record = save_gene_sets(store, name, read_gene_sets(file), owner_id=viewer.user_id)
    click.echo(f"Imported '{record.name}': {record.counts['sets']:,} gene sets.")


@markerlab.command()
@click.argument("name")
@click.argument("file", type=FILE)
def import_network(name: str, file: Path) -> None:
    """Import a network of gene interactions."""
    from importers.networks import read_network
    from storage.gene_lists import save_network

    store, viewer = as_operator()
    record = save_network(store, name, read_network(file), owner_id=viewer.user_id)
    click.echo(f"Imported '{record.name}': {record.counts['edges']:,} interactions.")


@markerlab.command()
@click.argument("file", type=FILE)
@click.option("--name", help="Default: the name of the file.")
def import_model(file: Path, name: str | None) -> None:
    """Import a model file, and print its run id."""
    from services import runs

    click.echo(runs.import_model(*as_operator(), name or file.name, file.read_bytes()).id)


@markerlab.command()
@click.argument("what", metavar="RUN_ID_OR_DATASET")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--sample-names", is_flag=True, help="Show real sample names in the report, as the tables do.")
def export(what: str, folder: Path, sample_names: bool) -> None:
    """Write a run or a dataset to a folder."""
    from services.export import export_named

    export_named(*as_operator(), what, folder, shows_names=sample_names)
    click.echo(f"Exported to {folder}", err=True)


@markerlab.command()
@click.argument("run_id")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--sample-names", is_flag=True, help="Show real sample names instead of neutral ones.")
def manuscript(run_id: str, folder: Path, sample_names: bool) -> None:
    """Write a run's Word file, tables and figures for a paper."""
    from services.manuscript import write_pack
    from storage.runs import find_run

    store, viewer = as_operator()
    write_pack(store, find_run(store, viewer, run_id), folder, shows_names=sample_names)
    click.echo(f"Written to {folder}. For SVG and PNG files, open {folder / 'figures.html'} in a browser.", err=True)


@markerlab.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List datasets, gene sets, networks and runs."""
    from commands.console_sources import print_contents

    print_contents(*as_operator(), as_json=as_json)
