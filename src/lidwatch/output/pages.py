"""What every lidwatch page shares: templates that escape text, one style, and the chart library."""

from importlib.metadata import distribution
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def chart_library() -> Path:
    """Plotly's script. Importing its Python package would only cost time."""
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))


def render_page(package: str, template: str, **values: object) -> str:
    """Fill a template from `package`'s `web` folder. It may extend `page.html`."""
    loaders = [PackageLoader(name, "web") for name in (package, "lidwatch.output")]
    environment = Environment(
        loader=ChoiceLoader(loaders), autoescape=True, undefined=StrictUndefined
    )
    environment.globals["chart_script"] = lambda: chart_library().read_text(encoding="utf-8")
    return environment.get_template(template).render(values)
