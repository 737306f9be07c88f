"""The base of every page: one file, light or dark, that loads nothing else and runs no script."""

import jinja2

from tickbridge.common.text import counted, number


def page_templates(package: str) -> jinja2.Environment:
    """The templates in a package's folder, which can extend `common/page.html`."""
    common = jinja2.PrefixLoader({"common": jinja2.PackageLoader(__package__, ".")})
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([common, jinja2.PackageLoader(package, ".")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, counted=counted)
    return environment
