"""`trialsieve keys`: the key pair for signing in to the EHR."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from model.errors import InputError

app = typer.Typer()


@app.command()
def keys(
    folder: Annotated[
        Path | None, typer.Option(help="Where to keep them. By default `keys` in the home folder.")
    ] = None,
    algorithm: Annotated[Literal["RS384", "ES384"], typer.Option(case_sensitive=False)] = "RS384",
) -> None:
    """Make a private key for SMART Backend Services, and the JWKS to register with the EHR.

    A key that is already in the folder is kept, and its JWKS is written again.
    """
    from agent.settings import load_settings
    from fhir_adapters.server.keys import Algorithm, algorithm_of, public_key_set, read_key, write_new_key

    folder = (folder or load_settings().home / "keys").expanduser().resolve()
    private, public = folder / "private.pem", folder / "jwks.json"
    is_new = not private.exists()
    try:
        if is_new:
            write_new_key(private, Algorithm(algorithm))
        key = read_key(private)
        public.write_text(json.dumps(public_key_set(key), indent=2) + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Choose another --folder.") from None
    if is_new:
        typer.echo(f"Made an {algorithm} key in {private}. Keep it secret.")
    else:
        typer.echo(f"Kept the {algorithm_of(key)} key in {private}. For a new one, give another --folder.")
    typer.echo(f"Register {public} with the EHR, and put this in the settings:\n")
    typer.echo('[ehr]\nclient_id = "the id that the EHR gives you"')
    typer.echo(f"private_key = {json.dumps(str(private), ensure_ascii=False)}")
