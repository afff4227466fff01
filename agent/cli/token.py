"""`trialsieve token`: keys to the JSON API."""

from typing import Annotated

import typer

from agent.cli.console import local, print_table, transaction
from model.errors import InputError

app = typer.Typer(name="token", help="Add, list and revoke the JSON API's tokens.", no_args_is_help=True)


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="The account whose role and studies the token has.")],
    label: Annotated[str, typer.Option(help="What it is for.")] = "",
    days: Annotated[int, typer.Option(min=1, max=3650, help="How long it lasts.")] = 365,
) -> None:
    """Print a new token. It cannot be shown again."""
    from agent.store.accounts import find_account
    from agent.store.audit import COMMAND_LINE
    from agent.store.credentials import issue_token
    from agent.store.tables.staff import Action

    with transaction() as session:
        account = find_account(session, name)
        secret = issue_token(session, account, label=label, days=days)
        COMMAND_LINE.record(session, Action.ACCOUNT, detail=f"token added for {account.name}")
    typer.echo(secret)


@app.command("list")
def list_() -> None:
    """List the tokens."""
    from sqlalchemy import select

    from agent.settings import load_settings
    from agent.store.tables.staff import TokenRow

    zone = load_settings().timezone
    with transaction(writes=False) as session:
        tokens = session.scalars(select(TokenRow).order_by(TokenRow.key)).all()
    rows = [(token.key, token.account, token.label, local(token.expires_at, zone)) for token in tokens]
    print_table(("Token", "Account", "Label", "Expires"), rows, if_empty="There are no tokens.")


@app.command()
def revoke(number: Annotated[int, typer.Argument(min=1, max=2**31 - 1, help="As `token list` shows it.")]) -> None:
    """End a token at once."""
    from agent.store.audit import COMMAND_LINE
    from agent.store.tables.staff import Action, TokenRow

    with transaction() as session:
        if not (token := session.get(TokenRow, number)):
            raise InputError(f"There is no token {number}. `trialsieve token list` shows them.")
        session.delete(token)
        COMMAND_LINE.record(session, Action.ACCOUNT, detail=f"token revoked for {token.account}")
    typer.echo("Revoked.")
