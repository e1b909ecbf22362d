"""`featrank agreement`."""

from featrank.cli._options import MethodsOption, method_list
from featrank.cli._run import Run, shared_options
from featrank.cli.stability import Size


@shared_options()
def command(run: Run, method: MethodsOption = None, k: Size = None) -> None:
    """Compare the rankings of several methods, and list the features they disagree on."""
    from featrank.studies._resampling import as_methods
    from featrank.studies.agreement import agreement

    methods = as_methods(method_list(method)) if method else None
    data = run.read()
    run.show(agreement(data.X, data.y, methods, k=k, **run.options(data)))
