"""`trialsieve user`: who may sign in, and to which studies."""

import sys
from typing import Annotated, Literal

import typer

from agent.cli.console import print_table, transaction

app = typer.Typer(name="user", help="Add, list and change the worklist's accounts.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The account's name.")]
RoleName = Literal["viewer", "coordinator", "manager", "admin"]
ROLE_HELP = "A viewer reads, a coordinator decides, a manager also edits studies, and an admin has every study."
Studies = Annotated[list[str] | None, typer.Option("--study", help="A study that they may see. May be repeated.")]
Email = Annotated[str | None, typer.Option(help="Where their digest goes.")]
EhrUser = Annotated[str | None, typer.Option(help="Who they are when they launch from the EHR: Practitioner/123.")]


@app.command()
def add(
    name: Name,
    role: Annotated[RoleName, typer.Option(help=ROLE_HELP)] = "coordinator",
    studies: Studies = None,
    email: Email = None,
    ehr_user: EhrUser = None,
    sso: Annotated[bool, typer.Option("--sso", help="They sign in through OIDC, and have no password.")] = False,
) -> None:
    """Add an account. Its password is asked for, or read from standard input."""
    from agent.store import accounts
    from agent.store.audit import COMMAND_LINE
    from agent.store.tables.staff import Action, Role

    password = None if sso else _new_password()
    with transaction() as session:
        account = accounts.add_account(session, name, Role(role), password=password)
        accounts.set_email(account, email or "")
        accounts.set_ehr_user(session, account, (ehr_user or "").strip())
        accounts.grant(session, account, studies or ())
        typer.echo(f"Added {(described := accounts.describe(session, account))}.")
        COMMAND_LINE.record(session, Action.ACCOUNT, detail=f"added {described}")


@app.command("list")
def list_() -> None:
    """List the accounts."""
    from agent.store.accounts import list_accounts, studies_open_to

    with transaction(writes=False) as session:
        rows = [
            (
                *(a.name, a.role, "disabled" if a.disabled else "password" if a.password_hash else "OIDC", a.email),
                ", ".join(sorted(studies_open_to(session, a))),
            )
            for a in list_accounts(session)
        ]
    nobody = "There are no accounts. Make the first with `trialsieve user add NAME --role admin`."
    print_table(("Name", "Role", "Sign-in", "Email", "Studies"), rows, if_empty=nobody)


@app.command()
def update(
    name: Name,
    role: Annotated[RoleName | None, typer.Option(help=ROLE_HELP)] = None,
    studies: Studies = None,
    revoke: Annotated[list[str] | None, typer.Option(help="A study that they may no longer see.")] = None,
    email: Email = None,
    ehr_user: EhrUser = None,
    disabled: Annotated[bool | None, typer.Option("--disable/--enable", help="Ends its sessions and tokens.")] = None,
    sso: Annotated[bool, typer.Option("--sso", help="Drop the password, or any earlier OIDC identity.")] = False,
) -> None:
    """Change an account. It holds from their next request."""
    from agent.store import accounts
    from agent.store.audit import COMMAND_LINE
    from agent.store.credentials import close_sessions_of
    from agent.store.tables.staff import Action, Role

    with transaction() as session:
        account = accounts.find_account(session, name)
        accounts.set_email(account, account.email if email is None else email)
        accounts.set_ehr_user(session, account, account.ehr_user if ehr_user is None else ehr_user.strip())
        accounts.grant(session, account, studies or ())
        accounts.set_role(session, account, Role(role or account.role))
        accounts.set_disabled(session, account, disabled=account.disabled if disabled is None else disabled)
        accounts.revoke(session, account, revoke or ())
        if sso:
            account.password_hash = account.subject = ""
            close_sessions_of(session, account)
        typer.echo(f"Now {(described := accounts.describe(session, account))}.")
        COMMAND_LINE.record(session, Action.ACCOUNT, detail=described)


@app.command()
def password(name: Name) -> None:
    """Set an account's password, end its sessions, and lift any wait after wrong passwords."""
    from agent.store.accounts import find_account, hash_password
    from agent.store.audit import COMMAND_LINE
    from agent.store.credentials import close_sessions_of
    from agent.store.tables.staff import Action
    from agent.store.throttle import clear_attempts

    password_hash = hash_password(_new_password())
    with transaction() as session:
        account = find_account(session, name)
        account.password_hash = password_hash
        close_sessions_of(session, account)
        clear_attempts(session, account.name)
        COMMAND_LINE.record(session, Action.ACCOUNT, detail=f"password of {account.name}")
    typer.echo("The password is set.")


def _new_password() -> str:
    """Never an option, which `ps` and the shell's history would show."""
    if sys.stdin.isatty():
        return typer.prompt("Password", hide_input=True, confirmation_prompt=True)
    return sys.stdin.readline().rstrip("\r\n")
