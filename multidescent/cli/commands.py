"""The commands. Each returns a true value when a check fails."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import multidescent as md

from . import options as shared


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(md.__version__)
def cli() -> None:
    """Exact moments, risks and designed curves for multiple descent in linear regression.

    \b
    Examples:
      multidescent value theorem4_bound n=13 d=2 v2=1
      multidescent risk -n 20 --features "gaussian*3 mixture(1e-6)"
      multidescent curve -n 40 --variances spectrum.csv -o curve.png
      multidescent design -n 100 --peaks 3,6,10 -o peaks.json
      multidescent verify theorem4a n=9..50 d=1..7 v2=0.5,1
      multidescent table theorem4_bound n=50,100 d=1..7 v2=1 -o bound.tex

    The exit code is 1 when a named claim or a cross-check fails, and 2 on bad input.
    """


@cli.command()
@click.argument("quantity")
@click.argument("parameters", nargs=-1)
@click.option("--crosscheck", is_flag=True, help="Compare it with a simulation.")
@shared.digits
@shared.seed
@shared.hypotheses
@shared.output
def value(quantity: str, parameters: tuple[str, ...], crosscheck: bool, **options: Any) -> bool:
    """One quantity of `analytic`, with NAME=VALUE parameters.

    \b
      multidescent value inverse_chi2_mean df=10 nc=3 --digits 50
      multidescent value norm_moment "feature=mixture(1e-6)" n=20 --crosscheck
    """
    from montecarlo.engine import progress

    from ..grids import grids
    from ..tables import check_names
    from . import output, parsing

    out, function = output.Output.take(options), parsing.quantity(quantity)
    given, signature, seed = (
        parsing.parameters(parameters),
        grids.Signature(function),
        options.pop("seed"),
    )
    if several := [name for name, values in given.items() if len(values) != 1]:
        raise click.UsageError(
            f"{several[0]} must be one value, with a point for decimals; for more, use `table`"
        )
    check_names({quantity: signature}, list(given), {})
    point = {name: setting for name, setting in options.items() if name in signature.names}
    point |= {name: values[0] for name, values in given.items()}
    with progress.shown():
        result: Any = (
            md.montecarlo.crosscheck(function, seed=seed, **point)
            if crosscheck
            else function(**point)
        )
    shown = options["digits"] or (None if crosscheck else result.digits)
    out.table(md.table({quantity: lambda **_: result}, grid=given, digits=shown, seed=seed), result)
    return crosscheck and not result.agrees


@cli.command()
@shared.problem
@click.option("-d", "--d", "d", metavar="D", help="Use the first D features. [default: all]")
@click.option("--crosscheck", is_flag=True, help="Compare the formula with a simulation.")
@shared.output
def risk(d: str | None, crosscheck: bool, **options: Any) -> bool:
    """The risk of one design, by the best method.

    \b
      multidescent risk -n 20 --features "gaussian*28 mixture(1, mu=1e6)*5"
      multidescent risk -n 200 --variances spectrum.npy --signal-sd 1 --json
    """
    from . import output, parsing

    out, (design, model) = output.Output.take(options), parsing.design_and_model(options)
    result: Any
    if crosscheck:
        check = {name: options[name] for name in ("digits", "seed")}
        result = md.montecarlo.crosscheck(md.analytic.risk, design, d, **model, **check)
    else:
        result = md.risk(design, d, **model, **options)
    origin = {
        name: md.fixed(setting) for name, setting in {"design": design, "d": d, **model}.items()
    }
    shown = options["digits"] or (None if crosscheck else result.digits)
    out.table(
        md.table({"risk": lambda **_: result}, grid=origin, digits=shown, seed=options["seed"]),
        result,
    )
    return crosscheck and not result.agrees


@cli.command()
@shared.problem
@click.option("-d", "--d", "d", metavar="SIZES", help="Such as 28..34; one number means 1 to it.")
@click.option("--samples", metavar="SIZES", help="Run over these n instead, such as 2..60.")
@shared.output
def curve(d: str | None, samples: str | None, **options: Any) -> None:
    """The risk at each size.

    \b
      multidescent curve -n 13 --features "gaussian mixture(1e-4) gaussian" --normalized
      multidescent curve --design peaks.json --seed 1 -o curve.tex -o curve.pdf
    """
    from . import output, parsing

    out = output.Output.take(options, curve=True)
    if samples is not None:
        counts = parsing.values(samples)
        design, model = parsing.design_and_model(options := options | {"n": options["n"] or 1})
        if d is not None or model.pop("omitted_signal", False):
            raise click.UsageError(
                "--samples uses all the features, so takes no -d or --omitted-signal"
            )
        found = md.sample_curve(design, counts, **model, **options)
    else:
        design, model = parsing.design_and_model(options)
        sizes: Any = None if d is None else int(d) if d.isdecimal() else parsing.values(d)
        found = md.curve(design, sizes, **model, **options)
    out.curve(found, options["digits"])


@cli.command()
@shared.designing
@shared.output
def design(n: Any, peaks: str | None, pattern: str | None, **options: Any) -> None:
    """Find features whose curve has a given shape.

    \b
      multidescent design -n 100 --peaks 3,6,10 -o peaks.json -o peaks.png
      multidescent design -n 20 --pattern duddud --normalized --prove
    """
    from . import output, parsing

    out = output.Output.take(options, curve=True)
    given = {name: setting for name, setting in options.items() if setting is not None}
    if peaks is not None and pattern is None:
        if given.keys() & {"noise_sd", "signal_sd"} or not given.pop("normalized", True):
            raise click.UsageError(
                "--peaks is for the normalised loss, with no --noise-sd or --signal-sd"
            )
        out.curve(
            md.design_peaks(n, parsing.values(",".join(peaks.replace(",", " ").split())), **given)
        )
    elif pattern is not None and peaks is None and "length" not in given:
        out.curve(md.design_pattern(n, pattern, **given))
    else:
        raise click.UsageError("give either --peaks, perhaps with --length, or --pattern")


@cli.command()
@click.argument("words", nargs=-1, metavar="[CLAIM]... [NAME=VALUES]...")
@shared.digits
@shared.seed
@shared.hypotheses
@shared.output
def verify(words: tuple[str, ...], **options: Any) -> bool:
    """Judge claims on a grid; with none named, the whole catalogue.

    \b
      multidescent verify
      multidescent verify theorem4a n=9..199 d=1..17 v2=0.5,1 -o rows.csv
    """
    from . import output, parsing

    out, names = output.Output.take(options), [word for word in words if "=" not in word]
    report = md.verify(
        names or None, grid=parsing.parameters(w for w in words if "=" in w), **options
    )
    out.table(md.table(report, digits=options["digits"]), report)
    return bool(names) and not report.holds


@cli.command()
@click.argument("names", nargs=-1)
def claims(names: tuple[str, ...]) -> None:
    """List the claims, or read some.

    \b
      multidescent claims theorem4b
    """
    from ..catalogue import lookup

    click.echo("\n".join(repr(lookup(name)) for name in names) or repr(md.claims()))


@cli.command()
@click.argument("words", nargs=-1, required=True, metavar="QUANTITY... NAME=VALUES...")
@shared.digits
@shared.seed
@shared.hypotheses
@shared.output
def table(words: tuple[str, ...], **options: Any) -> None:
    """Quantities of `analytic` over a grid. 1..7 is 1 to 7; commas make a list.

    \b
      multidescent table theorem4_step theorem4_bound n=50 d=1..7 v2=1 --fractions
      multidescent table theorem4_bound n=50,100 d=1..7 v2=1 --across n -o bound.tex
    """
    from . import output, parsing

    out, functions = (
        output.Output.take(options),
        [parsing.quantity(w) for w in words if "=" not in w],
    )
    out.table(md.table(functions, grid=parsing.parameters(w for w in words if "=" in w), **options))


@cli.command()
@click.argument("directory", type=click.Path(file_okay=False, path_type=Path), default="figures")
@click.option("--format", type=click.Choice(["png", "pdf", "svg"]), default="png")
@shared.seed
def figures(directory: Path, **options: Any) -> None:
    """Draw the paper's figures from computed numbers.

    \b
      multidescent figures out --format pdf
    """
    click.echo("\n".join(map(str, md.figures(directory, **options))))


@cli.command()
def demo() -> int:
    """A curve from formulas beside its simulation, and a designed one."""
    from ..paper import main

    return main()
