"""Small made-up files, imported the way an upload is."""

from importers.dataset import Choices, Files, import_dataset

EXPRESSION = "gene\tS1\tS2\tS3\nEGFR\t1.5\t2.25\t-3.5\nTP53\t4.75\tNA\t6.5\nKRAS\t7.25\t8.5\t9.75\n"


def expression_of(*samples):
    return "\t".join(["gene", *samples]) + "\nEGFR" + "\t1.5" * len(samples) + "\nKRAS" + "\t2.5" * len(samples) + "\n"


def write(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def upload(folder, expression=EXPRESSION, *, samples=(), responses=(), mutations=(), probes=None, **choices):
    """A file is its content; a role takes one, a list of them, or a mapping from file name to content."""

    def paths(role, given):
        given = [given] if isinstance(given, str | bytes) else given
        named = given if isinstance(given, dict) else {f"{role}{at or ''}.txt": each for at, each in enumerate(given)}
        return [write(folder, name, content) for name, content in named.items()]

    files = Files(
        paths("expression", expression)[0],
        paths("samples", samples),
        paths("responses", responses),
        paths("mutations", mutations),
        probes and paths("probes", probes)[0],
    )
    return import_dataset("test", files, Choices(**choices))


def noted(imported, *phrases):
    return any(all(phrase in note for phrase in phrases) for note in imported.notes)


def cells(frame):
    """By column, with None for missing."""
    return frame.astype(object).where(frame.notna(), None).to_dict("list")
