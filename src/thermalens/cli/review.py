"""`thermalens review`: settle the findings in a browser."""

import sys
import webbrowser
from contextlib import suppress
from threading import Thread
from typing import Annotated

from typer import Option

from thermalens.cli import options


def review(
    folder: options.ResultFolder,
    port: Annotated[
        int, Option(min=0, max=65535, help="By default, any that is free.", show_default=False)
    ] = 0,
    browser: Annotated[bool, Option(help="Open the page in the default browser.")] = True,
) -> None:
    """Accept, reject, measure and correct findings, on a page that only this machine can open."""
    from thermalens.review.server import LOOPBACK, create_app, listen, make_server

    server = make_server(create_app(folder))
    with listen(port) as listener:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        print(address, flush=True)
        print("Each action is saved at once. Press Ctrl+C to stop.", file=sys.stderr)
        if browser:  # A browser that runs in the terminal would keep the server from starting.
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.run(sockets=[listener])
