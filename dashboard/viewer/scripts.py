"""Where the browser finds the viewer's routes and scripts."""

from pathlib import Path

from dashboard.urls import url

STATIC = Path(__file__).with_name("static")


def base_url() -> str:
    return url("viewer")


def importing(names: str, script: str) -> str:
    """JavaScript that takes `names` from a script in static/, for the top of a component's code.

    Streamlit loads that code from a blob, against which no plain import resolves.
    """
    return f'const {{ {names} }} = await import(new URL("{base_url()}/static/{script}", location.href));\n'
