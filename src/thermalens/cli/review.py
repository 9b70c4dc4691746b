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
    port: Annotated[int | None, Option(min=0, max=65535, help="By default, one that is free.")] = None,
    browser: Annotated[bool, Option(help="Open the page in the default browser.")] = True,
) -> None:
    """Accept, reject, measure and correct findings, on a page that only this machine can open."""
    from thermalens.review.server import LOOPBACK, create_app, listen, listen_as_before, make_server

    app = create_app(folder)
    with listen_as_before(app) if port is None else listen(port) as listener:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        print(address, flush=True)
        print("Each action is saved at once. Press Ctrl+C to stop.", file=sys.stderr)
        if browser:  # A browser that runs in the terminal would keep the server from starting.
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            make_server(app).run(sockets=[listener])
