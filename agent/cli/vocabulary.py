"""`trialsieve vocabulary`: teach Trialsieve the site's codes."""

from pathlib import Path
from typing import Annotated

import typer

from model.errors import InputError

app = typer.Typer(name="vocabulary", help="Teach Trialsieve the site's codes.", no_args_is_help=True)
_LINES_SHOWN = 10


@app.command("import")
def import_codes(
    athena: Annotated[Path | None, typer.Option(help="An unzipped OHDSI Athena download.")] = None,
    maps: Annotated[list[Path] | None, typer.Option("--map", help="A table of local codes. May be repeated.")] = None,
) -> None:
    """Make SNOMED CT, RxNorm, CPT and local codes resolve by code. Replaces the last import."""
    from agent.files.code_maps import read_code_map
    from agent.settings import load_settings
    from agent.store.database import open_store
    from agent.store.site_files import share_folder
    from model.terminology.athena import read_athena
    from model.terminology.imported import write_site
    from model.terminology.vocabulary import Vocabulary, load_vocabulary

    if not athena and not maps:
        raise InputError("There is nothing to import. Give --athena FOLDER, --map FILE, or both.")
    settings = load_settings()
    store = open_store(settings)
    codes = read_athena(athena, load_vocabulary()) if athena else {}
    with_athena = Vocabulary(dict(codes), site_digest="")
    for path in maps or ():
        local, unknown = read_code_map(path, with_athena)
        codes |= local
        if unknown:
            lines = ", ".join(map(str, unknown[:_LINES_SHOWN]))
            typer.echo(
                f"Warning: {path}: left out {len(unknown)} with no known meaning, first on lines {lines}.", err=True
            )
    folder = settings.home / "vocabulary"
    write_site(folder, codes)
    share_folder(store, folder)
    typer.echo(f"Imported {len(codes):,} codes. The vocabulary's version is now {load_vocabulary(folder).version}.")
